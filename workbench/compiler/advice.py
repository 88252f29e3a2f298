"""The likely fix for compile errors that learners often meet, where the compiler's words do not give it."""

import difflib
import re
import unicodedata
from dataclasses import dataclass

from workbench.compiler.source.text import without_comments


@dataclass(frozen=True)
class _Rule:
    message: str
    """A pattern for the start of the compiler's message. Its groups can be used in `advice`."""
    advice: str
    code: str = ""
    """A pattern that the line must have."""
    for_caller: str = ""


def _undefined(names: str) -> str:
    return f'identifier "({names})" is undefined'


def _not_in_std(names: str) -> str:
    return f'namespace "std" has no member "({names})"'


_HEADERS = {
    r"u?int(?:8|16|32|64|ptr)_t": "cstdint",
    r"(?:FLT|DBL)_(?:MAX|MIN|EPSILON)": "cfloat",
    r"(?:__)?half2?|__float2half\w*|__half2float": "cuda_fp16.h",
    r"(?:__)?nv_bfloat162?|__float2bfloat16\w*|__bfloat162float": "cuda_bf16.h",
    r"CUDART_\w+_F": "math_constants.h",
    r"(?:make_)?cu(?:Float|Double)?Complex": "cuComplex.h",
    r"cufft(?:Double)?(?:Complex|Real)": "cufft.h",
}
_CUDA_WORDS = [
    "threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize", "__syncthreads", "__syncwarp", "__threadfence",
    "__shared__", "__device__", "__constant__", "__restrict__", "atomicAdd", "atomicMax", "atomicMin", "atomicCAS",
    "printf", "float", "double", "unsigned", "return", "true", "false",
]  # fmt: skip
_BAD_CHARACTER = ("unrecognized token", "invalid multibyte character sequence")
_ANY, _CONSTANT, _NO_EFFECT = ".*", "expression must have a constant value", "expression has no effect"
_LENGTH = "A pointer does not know its array's length: pass that as another parameter."
_FLAT = "An array is one flat block: index it as [row * columns + column]."
_DYNAMIC = " For a size chosen at launch, declare it extern __shared__ with [], and pass shared=."
# The first that fits is taken. Those that start with \g<0> keep the compiler's words.
_RULES = [
    *(_Rule(_undefined(names), rf"\g<0>. Add #include <{file}>.") for names, file in _HEADERS.items()),
    _Rule(
        _undefined("__shfl(?:_up|_down|_xor)?|__ballot|__any|__all"),
        r"\g<0>. Today's cards need \1_sync, whose first argument is the mask of lanes, such as 0xffffffff.",
    ),
    _Rule(_undefined("s?rand"), r"\g<0>. It is a host function: pass random numbers in as an array."),
    _Rule(_undefined("cudaDeviceSynchronize"), r"\g<0> in a kernel. A block's threads wait with __syncthreads()."),
    _Rule(_undefined("cudaMalloc|cudaMemcpy|cudaFree"), r"\1 belongs in host code. A kernel is given its arrays."),
    _Rule(_undefined(r"cuda[A-Z]\w+"), r"\1 is the runtime's, which device code cannot call here.", r"cuda\w+\s*\("),
    _Rule("device-side kernel launch", "A launch from device code is not served here. It needs nvcc and -rdc."),
    _Rule(_undefined("len"), rf"\g<0>. {_LENGTH}", r"\blen\s*\("),
    _Rule(_undefined("np|numpy|math"), r"\1 is Python's. Call C's functions, such as expf and sqrtf."),
    _Rule(_undefined("elif"), "elif is Python's. Write else if."),
    _Rule(_undefined("print"), "print is Python's. Write printf, with a format."),
    _Rule(_not_in_std("min|max"), r"\g<0>. In device code, call \1 without std::."),
    _Rule(_not_in_std("numeric_limits"), r"\g<0>. Add #include <limits>."),
    _Rule(_not_in_std("cout|cerr|endl"), r"A kernel has no std::\1. Use printf."),
    _Rule(_not_in_std("vector|string"), r"A kernel has no std::\1. Use an array of a fixed size, or pass one in."),
    _Rule(
        'cannot open source file "[^"]+"',
        r"\g<0>. If only host code needs it, remove the #include.",
        for_caller=" Otherwise name its folder in include_dirs=.",
    ),
    _Rule(
        "A function without execution space annotations",
        "This is a host function, which a kernel cannot call. Mark it __device__, or __global__ if it is the kernel.",
    ),
    _Rule(
        "A namespace scope variable without memory space annotations",
        "This is a host variable, which a kernel cannot see. Make it const, __constant__ or __device__, or pass it as "
        "an argument.",
    ),
    _Rule(
        "a __global__ function must have a void|return value type does not match|explicit type is missing",
        "A kernel is declared __global__ void, and returns nothing: it writes its results through a pointer.",
        "__global__",
    ),
    _Rule("return value type does not match.*", r"\g<0>. Match it, or write the result through a pointer."),
    _Rule(_CONSTANT, r"\g<0>. Size the array with a #define or a constexpr.", "__shared__", _DYNAMIC),
    _Rule("incomplete type", "A __shared__ array needs a size between its brackets.", r"__shared__.*\[\s*\]", _DYNAMIC),
    _Rule(_CONSTANT, r"\g<0>. Size the array with a #define or a constexpr.", r"\w\s+\w+\s*\["),
    _Rule(
        "initializer not allowed for __shared__",
        "A __shared__ variable takes no first value. Let a thread write it, and then call __syncthreads().",
    ),
    _Rule(
        'no operator|class "u?(?:int|dim)3" has no member',
        "threadIdx, blockIdx, blockDim and gridDim each have three parts: write .x, .y or .z after it.",
        r"\b(?:thread|block|grid)(?:Idx|Dim)\b(?!\s*\.\s*[xyz]\b)",
    ),
    _Rule('expression must have class type but.*\\*"', _LENGTH, r"\.\s*(?:size|length|shape)\b"),
    _Rule("expression must have pointer-to-object type", _FLAT, r"\]\s*\["),
    _Rule(_NO_EFFECT, f"C++ ignores what comes before a comma in an index. {_FLAT}", r"\[[^\](]*,"),
    _Rule(_NO_EFFECT, "This does not call __syncthreads, so nothing waits. Add its ().", r"__syncthreads\s*;"),
    _Rule("expression preceding parentheses of apparent call", "This is no function. An array is indexed with [ ]."),
    _Rule('operand of "\\*" must be a pointer', "C++ has no **. Multiply, or call powf.", r"[\w)\]]\s*\*\*"),
    _Rule(
        "expression must have integral",
        "An index, a shift, %, ^, & and | need whole numbers. For a float's remainder or power, call fmodf or powf.",
    ),
    _Rule(r'a value of type "[^"]*\*" cannot be .* of type "[^"*]*"', r"\g<0>. Index it, as in a[i]."),
    _Rule(r'a value of type "[^"*]*" cannot be assigned .* of type "[^"]*\*"', r"\g<0>. Index it, as in a[i]."),
    _Rule("expression must be a modifiable lvalue", r"\g<0>. What stands left of the = is const, or no variable."),
    _Rule(
        r'no instance of overloaded function "(atomic\w+)"',
        r"\1 takes an address, as in \1(&a[i], value).",
        r"\batomic\w+\(\s*\w+\s*\[",
    ),
    _Rule(
        "missing closing quote",
        "This string does not end on its line. If Python turned its \\\\n into a line break, "
        'write the source as a raw string, r"""…""".',
    ),
    _Rule("too many characters in character constant", 'A string takes "double quotes" in C++.'),
    _Rule('"#" not expected here|unrecognized preprocessing directive', "A comment starts with // in C++.", r"#\s"),
    _Rule('expected a "\\("', "The condition needs round brackets.", r"\b(?:if|while|for)\s+[^\s(]"),
    _Rule(_ANY, "The three parts of a for are parted by ; and not by commas.", r"\bfor\s*\([^;:]*,[^;:]*,[^;:]*\)"),
    _Rule("expected a declaration", "This } closes nothing. Remove it, or add the { that it should close.", r"^\s*\}"),
]


def with_advice(message: str, source_line: str) -> tuple[str, str]:
    """The message as a learner can use it, and any further advice that only the launch's caller can follow."""
    code = without_comments(source_line)
    strange = next((each for each in code if not (each.isascii() or each.isalnum())), None)
    if strange and (message in _BAD_CHARACTER or ("identifier" in message and strange in message)):
        name = unicodedata.name(strange, "a control character").lower()
        return f"{strange} (U+{ord(strange):04X}, {name}) is not C++. Type it again in plain characters.", ""
    for rule in _RULES:
        if (match := re.match(rule.message, message)) and re.search(rule.code, code):
            return match.expand(rule.advice), rule.for_caller
    if unknown := re.fullmatch(_undefined(r"\w+"), message):
        return f"{message}. {_about_unknown(unknown[1])}", ""
    return message, ""


def header_for(message: str) -> str | None:
    """The header whose absence this error shows."""
    return next((file for names, file in _HEADERS.items() if re.match(_undefined(names), message)), None)


def _about_unknown(name: str) -> str:
    words = {each.lower().strip("_"): each for each in _CUDA_WORDS}
    if close := difflib.get_close_matches(name.lower().strip("_"), words, n=1, cutoff=0.85):
        return f"Did you mean {words[close[0]]}?"
    return "Check its spelling and case, and that it is declared, with its type, before this point."
