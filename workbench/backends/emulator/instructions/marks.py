"""The marks of a marked build, which compute nothing. The observers in `observers/marked/` watch for them."""

import numpy as np

from workbench.backends.emulator.execution.decoding import Decoding, Step, decodes
from workbench.backends.emulator.ptx.syntax import Name


@decodes("__mark", when=r"\.(index|array)")
def passes_on(op: Decoding) -> Step:
    op.required("index", "array")
    target, read = op.writer(op.operands[0]), op.source(1, "b64")
    return lambda group: group.update({target: read(group)})


@decodes("__mark", when=r"\.unset")
def gives_zero(op: Decoding) -> Step:
    op.required("unset")
    target, zero = op.writer(op.operands[0]), np.zeros(1, np.uint64)
    return lambda group: group.update({target: zero})


@decodes("__mark")
def does_nothing(op: Decoding) -> Step:
    op.required("round", "leave", "returns", "touch", "within")
    op.reads |= {each.text for each in op.operands if isinstance(each, Name)}
    return lambda group: None
