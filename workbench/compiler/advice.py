"""The likely fix for compile errors that learners often meet, where the compiler's words do not give it."""

import re
import unicodedata

from workbench.compiler.source.text import without_comments

_HEADERS = {
    r"u?int(8|16|32|64|ptr)_t": "cstdint",
    r"(FLT|DBL)_(MAX|MIN|EPSILON)": "cfloat",
    r"(__)?half2?|__float2half\w*|__half2float": "cuda_fp16.h",
    r"(__)?nv_bfloat162?": "cuda_bf16.h",
    r"CUDART_\w+_F": "math_constants.h",
}
_BAD_CHARACTER = ("unrecognized token", "invalid multibyte character sequence")
# Each pattern's match in a message is replaced.
_REWORDINGS = {
    **{
        rf'^identifier "({names})" is undefined$': rf"\g<0>. Add #include <{file}>." for names, file in _HEADERS.items()
    },
    r'^identifier "(__shfl(_up|_down|_xor)?|__ballot|__any|__all)" is undefined$': (
        r"\g<0>. Today's cards need \1_sync, whose first argument is the mask of lanes, such as 0xffffffff."
    ),
    r'^identifier "s?rand" is undefined$': r"\g<0>. It is a host function: pass random numbers in as an array.",
    r'^namespace "std" has no member "(min|max)"$': r"\g<0>. In device code, call \1 without std::.",
    r'^namespace "std" has no member "numeric_limits"$': r"\g<0>. Add #include <limits>.",
    r'^cannot open source file "curand_kernel.h"$': r"\g<0>. Name cuRAND's folder in include_dirs=.",
    r'^cannot open source file "[^"]+"$': (
        r"\g<0>. If only host code needs it, remove the #include; otherwise name its folder in include_dirs=."
    ),
    r"^A function without execution space annotations.*": (
        "This is a host function, which a kernel cannot call. Mark it __device__, or __global__ if it is the kernel."
    ),
    r"^A namespace scope variable without memory space annotations.*": (
        "This is a host variable, which a kernel cannot see. Make it const, __constant__ or __device__, or pass it as "
        "an argument."
    ),
}


def with_advice(message: str, source_line: str) -> str:
    if message == "expression must have a constant value" and "__shared__" in source_line:
        return f"{message}. For a size chosen at launch, declare it extern __shared__ with [], and pass shared=."
    strange = next((each for each in without_comments(source_line) if not (each.isascii() or each.isalnum())), None)
    if strange and (message in _BAD_CHARACTER or ("identifier" in message and strange in message)):
        name = unicodedata.name(strange, "a control character").lower()
        return f"{strange} (U+{ord(strange):04X}, {name}) is not C++. Type it again in plain characters."
    for pattern, replacement in _REWORDINGS.items():
        message = re.sub(pattern, replacement, message)
    return message
