"""Turns host code's launches into calls, and has each CUDA call say where it stands."""

import functools
import re
from pathlib import Path

from workbench.core.finding import Finding, Rejected
from workbench.programs.build.declarations import Declared
from workbench.programs.build.tokens import Tokens
from workbench.programs.sites import Site

RUNTIME = Path(__file__).parent.parent / "runtime"
LIBRARY_NAME = r"(?:cuda|cu|cublas|curand|cudnn|cufft|cusparse|cusolver|nccl|nvml|nvtx|npp)[A-Z]\w*"
_DECLARED = re.compile(rf"\b(?:cudaError_t|CUresult|\w+(?:Status|Result|Return)(?:_t)?)\s+({LIBRARY_NAME})\s*\(")
# CUDA's headers make these of calls that are served.
_COMPOSED = re.compile(r"cudaOccupancyMaxPotentialBlockSize\w*")
_BEFORE_AN_EXPRESSION = ("return", "else", "do")
_NEVER_FAILS = ("cudaGetErrorString", "cudaGetErrorName", "cudaCreateChannelDesc")


@functools.cache
def _served() -> set[str]:
    api = (RUNTIME / "api.cpp").read_text(encoding="utf-8")
    return set(re.findall(r"(?m)^(?:(?:SERVE|ACCEPT|GENERATE)\(|DEFINE\([^,]+,\s*|cudaError_t )(\w+)", api))


def rewrite_calls(tokens: Tokens, found: Declared, sites: list[Site]) -> None:
    """Each call's site is added to `sites`, and known to the runtime by its place there."""
    declared, served, hidden = set[str](), set(_served()), {at for each in found.device_code for at in each}
    for file, pieces in tokens.foreign.items():
        names = _DECLARED.findall("".join(pieces)) if "cu" in file.lower() else []
        (served if Path(file).is_relative_to(RUNTIME) else declared).update(names)
    own = {tokens[at] for at in range(len(tokens.all)) if tokens[at].startswith("cu") and _follows_a_type(tokens, at)}
    for at, token in enumerate(tokens.all):
        if at in hidden:
            continue
        if token.text == tokens[at + 1] == tokens[at + 2] == "<" and tokens[at - 1] != "operator":
            _launch(tokens, at, sites)
        elif tokens[at + 1] == "(" and at + 1 in tokens.partners and not _follows_a_type(tokens, at):
            is_bare = token.text in found.kernels and tokens[at - 1] in (";", "{", "}", "else")  # for want of <<< >>>
            if is_bare or token.text in served or _COMPOSED.fullmatch(token.text):
                _call(tokens, at, sites, None)
            elif token.text not in own and (
                token.text in declared or re.fullmatch(r"cublas[A-Z]\w*(?<!_t)", token.text)
            ):
                call = tokens.joined(at, tokens.after(at + 1))
                _call(tokens, at, sites, f"decltype({call})()" if token.text in declared else "::__wb::Anything()")


def _follows_a_type(tokens: Tokens, at: int) -> bool:
    """Whether the name is being declared, or is a member of something."""
    before = at - 1 - (tokens[at - 1] == "::")
    if tokens[before] == tokens[before - 1] == "&":
        return False
    return tokens[before] in ("*", "&", ">", ".", "->") or (
        tokens.is_name(before) and tokens[before] not in _BEFORE_AN_EXPRESSION
    )


def _call(tokens: Tokens, at: int, sites: list[Site], stand_in: str | None) -> None:
    if tokens[at] in _NEVER_FAILS:
        return
    first, last = at - (tokens[at - 1] == "::"), tokens.partners[at + 1]
    arguments = tuple(tokens.joined(each.start, each.stop) for each in tokens.split(at + 2, last))
    is_dropped = tokens[first - 1] in (";", "{", "}", ")", ":", "else") and tokens[last + 1] == ";"
    token, name = tokens.all[at], re.sub(r"_v\d$", "", tokens[at])
    sites.append(Site(token.file, token.line, name, arguments, is_checked=not is_dropped))
    if stand_in:
        tokens.replace(first, last, f"(::__wb::unsupported({len(sites) - 1}), {stand_in})")
        return
    sizes = [
        _size_of(each)
        for each in arguments[: 2 * bool(re.fullmatch(r"cudaMemcpy(?:(?:To|From)Symbol)?(?:Async)?", name))]
    ]
    tokens.insert_before(first, f"(::__wb::at({', '.join([str(len(sites) - 1), *sizes])}), ")
    tokens.insert_after(last, ")")


def _launch(tokens: Tokens, at: int, sites: list[Site]) -> None:
    """kernel<<<shape>>>(values) becomes (configure(shape), kernel(values))."""
    end = at + 3
    while tokens[end] not in (";", "") and [tokens[end + step] for step in range(4)] != [">", ">", ">", "("]:
        end = tokens.after(end)
    if end + 3 not in tokens.partners or not tokens.split(at + 3, end)[1:]:
        said = "A launch is written kernel<<<grid, block>>>(arguments): two sizes, and three brackets on each side."
        raise Rejected(Finding("compile", said, line=tokens.all[at].line, file=tokens.all[at].file))
    first = _start_of_callee(tokens, at)
    last, token = tokens.partners[end + 3], tokens.all[first]
    arguments = tuple(tokens.joined(each.start, each.stop) for each in tokens.split(end + 4, last))
    sites.append(Site(token.file, token.line, tokens.joined(first, at), arguments, is_checked=False))
    tokens.insert_before(first, f"(::__wb::configure({len(sites) - 1}, {tokens.joined(at + 3, end)}), ")
    tokens.replace(at, end + 2, "")
    tokens.insert_after(last, ")")


def _start_of_callee(tokens: Tokens, end: int) -> int:
    at = end - 1
    while at > 0:
        if tokens[at] == ">":
            depth = 1
            while depth and at > 0:
                at = min(at - 1, tokens.partners.get(at - 1, at))
                depth += (tokens[at] == ">") - (tokens[at] == "<")
        elif tokens[at] in ")]":
            at = tokens.partners.get(at, at)
            if tokens[at] == "(" and (not tokens.is_name(at - 1) or tokens[at - 1] in _BEFORE_AN_EXPRESSION):
                return at
        elif tokens[at - 1] in ("::", ".", "->"):
            at -= 1
            if not (tokens.is_name(at - 1) or tokens[at - 1] in ">)]") or tokens[at - 1] in _BEFORE_AN_EXPRESSION:
                return at
        else:
            return at
        at -= 1
    return at


def _size_of(argument: str) -> str:
    """An expression for the bytes of the array or the variable that an argument names, if it does."""
    if re.fullmatch(r"&\s*[A-Za-z_]\w*", argument):
        return f"sizeof({argument[1:]})"
    # No template can take an array of variable length. A class may pass for a pointer to something larger.
    is_array = f"!__is_class(__typeof__({argument})) && sizeof {argument} > sizeof(void*)"
    return f"({is_array} ? sizeof {argument} : size_t(-1))" if argument.isidentifier() else "size_t(-1)"
