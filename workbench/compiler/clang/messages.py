"""Clang's messages in NVRTC's form and words, which are what the advice and the removal of host code read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from workbench.compiler.diagnostics import SOURCE_NAME
from workbench.compiler.source.outline import Outline
from workbench.compiler.source.text import only_code, without_comments

NAMES_FILE = "__nv_name_map"
"""Where the name expressions stand."""

_MESSAGE = re.compile(
    r"^(?:(?P<file>.+?):(?P<line>\d+):(?P<column>\d+): )?(?P<level>fatal error|error|warning|note): "
    r"(?P<text>.*?)(?: \[-[W-].*\])?$",
    re.MULTILINE,
)
_HOST_FUNCTION = "A function without execution space annotations is considered a host function"
_HOST_VARIABLE = "A namespace scope variable without memory space annotations is considered a host variable"
_INDICES = r"(?:const )?__(?:thread|block|grid)(?:Idx|Dim)"
# The first that fits is taken: a pattern for clang's words, one for the line, and NVRTC's words.
_WORDINGS = [
    (r"no (?:member|type|template) named '(\w+)' in namespace '(.*?)'", "", r'namespace "\2" has no member "\1"'),
    (rf"no member named '(\w+)' in '{_INDICES}'", "", r'class "uint3" has no member "\1"'),
    (r"no member named '(\w+)' in '(.*?)'", "", r'class "\2" has no member "\1"'),
    (r"(?:use of undeclared \w+|unknown type name|no template named) '(\w+)'", "", r'identifier "\1" is undefined'),
    (r"'(.*)' file not found", "", r'cannot open source file "\1"'),
    (rf"(?:invalid operands|type|no viable conversion|assigning).*'{_INDICES}'", "", "no operator takes this operand"),
    ("kernel function type", "", "a __global__ function must have a void return type"),
    ("a type specifier is required", "", 'explicit type is missing ("int" assumed)'),
    (r"void function .* should not return a value", "", "return value type does not match the function type"),
    ("kernel launch from", "", "device-side kernel launch"),
    ("cannot use variable-length arrays|variable length array", "", "expression must have a constant value"),
    ("definition of variable with array type needs", "", "incomplete type is not allowed"),
    ("initialization is not supported for __shared__", "", "initializer not allowed for __shared__ variable"),
    (r"member reference base type '(.*?)'", "", r'expression must have class type but it has type "\1"'),
    ("subscripted value is not", "", "expression must have pointer-to-object type"),
    ("called object type", "", "expression preceding parentheses of apparent call must have function type"),
    ("indirection requires pointer", "", 'operand of "*" must be a pointer'),
    ("array subscript is not an integer", "", "expression must have integral type"),
    (r"invalid operands to binary [^*]*'(?:float|double)'[^*]*$", "", "expression must have integral type"),
    (
        r"assigning to '(.*?)'.* from incompatible type '(.*?)'",
        "",
        r'a value of type "\2" cannot be assigned to an entity of type "\1"',
    ),
    (
        r"cannot initialize an? \w+ of type '(.*?)'.* of type '(.*?)'",
        "",
        r'a value of type "\2" cannot be used to initialize an entity of type "\1"',
    ),
    (".* is not assignable|cannot assign to", "", "expression must be a modifiable lvalue"),
    ("no matching function for call to 'printf'", r"\(\s*'", "too many characters in character constant"),
    (r"no matching function for call to '(\w+)'", "", r'no instance of overloaded function "\1" matches the arguments'),
    ("missing terminating", "", "missing closing quote"),
    (r"unterminated /\* comment", "", "comment unclosed at end of file"),
    (r"unexpected character|character <U\+|source file is not valid UTF-8", "", "unrecognized token"),
    ("invalid preprocessing directive", "", "unrecognized preprocessing directive"),
    ("expected expression", "#", '"#" not expected here'),
    ("extraneous closing brace|expected unqualified-id", "", "expected a declaration"),
    (r"(?:expected|unexpected ';' before) '(\W)'", "", r'expected a "\1"'),
    ("expected expression", "", "expected an expression"),
    ("expected statement", "", "expected a statement"),
    (r"static assertion failed(?: due to requirement '.*?')?: (.*)", "", r'static assertion failed with "\1"'),
    (r"unused variable '(\w+)'", "", r'variable "\1" was declared but never referenced'),
    (r"variable '(\w+)' set but not used", "", r'variable "\1" was set but never used'),
    (r"variable '(\w+)' is uninitialized when", "", r'variable "\1" is used before its value is set'),
    (r".*(?:has no effect|result unused)", "", "expression has no effect"),
    (r"'(\w+)' macro redefined", "", r'incompatible redefinition of macro "\1"'),
]


@dataclass
class _Message:
    file: str
    line: int
    column: int
    level: str
    text: str
    notes: list["_Message"] = field(default_factory=list)


def as_nvrtc_would_say(said: str, source: str) -> str:
    """What has no counterpart keeps clang's words."""
    messages: list[_Message] = []
    for each in _MESSAGE.finditer(said):
        message = _Message(
            each["file"] or "", int(each["line"] or 0), int(each["column"] or 0), each["level"], each["text"]
        )
        (messages[-1].notes if message.level == "note" and messages else messages).append(message)
    lines = without_comments(source).split("\n")
    return "".join(f"{text}\n" for message in messages for text in _reworded(message, lines)) if messages else said


def about_unmarked_kernels(source: str) -> str:
    """Errors for the functions that read a thread's index with no __global__. Clang passes over them as the host's."""
    outline = Outline(source)
    return "".join(
        f"{SOURCE_NAME}({each.lines.start}): error: {_HOST_FUNCTION}\n"
        for each in outline.declarations
        if not each.is_on_device and re.search(r"\b(?:thread|block)Idx\b", outline.code[each.start : each.end])
    )


def about_uncalled_barriers(source: str) -> str:
    """Warnings for `__syncthreads;`, of which clang says nothing, since here that name is a macro."""
    lines = enumerate(only_code(source).split("\n"), start=1)
    slips = (number for number, code in lines if re.search(r"\b__syncthreads\s*;", code))
    return "".join(f"{SOURCE_NAME}({number}): warning #0-D: expression has no effect\n" for number in slips)


def _reworded(message: _Message, lines: list[str]) -> Iterator[str]:
    if not message.file:
        yield from [f"clang: {message.level.removeprefix('fatal ')}: {message.text}"] * ("too many" not in message.text)
    elif message.text == "expected '}'" and message.file == NAMES_FILE:
        yield 'At end of source: error: expected a "}"'
    elif culprits := list(_host_declarations(message)):
        yield from culprits
    else:
        line = message.line - (message.text == "expected ';' after struct" and message.column == 1)
        code = "".join(lines[line - 1 : line]) if message.file == SOURCE_NAME else ""
        text = _words(message, code)
        if text == 'expected a ";"' and code and (line != message.line or not code[message.column - 1 :].strip()):
            text = "A ; is missing at the end of this line."
        level = "error" if message.level != "warning" else f"warning #{177 if 'but never' in text else 0}-D"
        yield f"{message.file}({line}): {level}: {text}\n  {code}\n  {'^':>{message.column}}"
        for note in message.notes:
            if note.text.startswith("in instantiation"):
                yield f"    detected during instantiation at line {note.line} of {note.file}"


def _host_declarations(message: _Message) -> Iterator[str]:
    """Where device code uses something of the host's, NVRTC blames that, and clang the use."""
    is_reference = message.text.startswith("reference to __host__")
    for note in message.notes:
        if "call to __host__ function" in note.text or (is_reference and note.text.endswith("declared here")):
            problem = _HOST_VARIABLE if "__host__ variable" in message.text else _HOST_FUNCTION
            yield f"{note.file}({note.line}): error: {problem}"


def _words(message: _Message, code: str) -> str:
    if deleted := [note for note in message.notes if re.search("explicitly (?:marked )?deleted", note.text)]:
        return f"this function (declared at line {deleted[0].line}) cannot be called: it is a deleted function"
    reasons = [note.text.partition("not viable: ")[2] for note in message.notes if note.text.startswith("candidate")]
    for pattern, in_code, wording in _WORDINGS:
        if (match := re.match(pattern, message.text)) and re.search(in_code, code):
            has_one_reason = wording.endswith("arguments") and len(reasons) == 1 and reasons[0]
            return match.expand(wording) + (f": {reasons[0]}" if has_one_reason else "")
    return message.text
