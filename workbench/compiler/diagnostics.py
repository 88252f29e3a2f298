"""A compiler's log as findings, on the lines of the user's source."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from workbench.compiler.advice import header_for, with_advice
from workbench.compiler.source.languages import other_language
from workbench.compiler.source.text import without_comments
from workbench.compiler.syntax_errors import SYNTAX_ERROR, placed, unclosed_brace
from workbench.core.finding import Finding, Severity, has_error

SOURCE_NAME = "kernel.cu"

_FRONT_END = re.compile(
    r"^(?P<file>.+?)(?:\((?P<line>\d+)\)|:(?P<host_line>\d+):\d+): "
    r"(?:catastrophic |fatal |internal )?(?P<level>error|warning)(?: #[\w-]+)?: (?P<text>.*)"
)
_BACK_END = re.compile(r"^(?:ptxas|nvcc|nvrtc|clang)\b.*?(?P<level>error|fatal|warning)\s*: (?P<text>.*)")
_INSTANTIATED_AT = re.compile(rf"at line (\d+)(?: of \S*{re.escape(SOURCE_NAME)})?$")
# The compiler's own, unlike ours. Beside an error, they are mostly of what it skipped.
_NUMBERED_WARNING = re.compile(r": warning #[\w-]+: ")
_MISREAD = re.compile(r"A namespace scope variable|attribute .* does not apply|incomplete type|.* on a variable")
_UNCLOSED = 'At end of source: error: expected a "}"'
_MOST_FINDINGS = 20


def findings_in(log: str, source: str, failed: bool) -> list[Finding]:
    """What the log says, less what merely follows from an earlier error."""
    if failed and (foreign := other_language(source)):
        return [foreign]
    findings: dict[object, Finding] = {}
    for key, finding, is_syntax in _complaints(log.splitlines(), source, failed):
        is_error = finding.severity == "error"
        if not (is_error and finding.line and any(each.line == finding.line for each in findings.values())):
            findings.setdefault(key, finding)
        if is_syntax:
            break
    if failed and not has_error(findings.values()):
        findings[None] = Finding("compile", log.strip()[:2000] or "The compiler failed and gave no reason.")
    return sorted(findings.values(), key=lambda finding: finding.severity)[:_MOST_FINDINGS]


def _complaints(lines: list[str], source: str, failed: bool) -> Iterator[tuple[object, Finding, bool]]:
    """Yield each finding, with a key that its repeats share, and whether it is an error of syntax."""
    said = [(at, match) for at, text in enumerate(lines) if (match := _FRONT_END.match(text) or _BACK_END.match(text))]
    # A missing header is the cause of other errors, earlier ones too.
    # An unknown type makes a function's head read as a variable, and only the last complaint about that is true.
    said.sort(key=lambda each: (each[1]["level"] == "warning", not header_for(each[1]["text"])))
    unknown = {_place(match) for _, match in said if match["text"].endswith('" is undefined')}
    said = [each for each in said if not (_place(each[1]) in unknown and _MISREAD.match(each[1]["text"]))]
    calls_the_host = any("space annotations" in match["text"] for _, match in said)
    for at, match in said:
        if calls_the_host and match["text"].endswith("it is a deleted function"):
            continue  # it was deleted with the host code, not by its author
        message, for_caller, is_syntax = match["text"].strip(), "", bool(SYNTAX_ERROR.match(match["text"]))
        severity: Severity = "warning" if match["level"] == "warning" else "error"
        if (failed and _NUMBERED_WARNING.search(match[0])) or "aborted due to errors" in message:
            continue
        if match.re is _BACK_END:
            line, message, for_caller = _from_assembler(message, source)
        elif (file := PurePath(match["file"]).name) != SOURCE_NAME:
            if severity == "warning" and "redefinition of macro" in message:
                continue  # CUDA's headers define the prelude's limits again
            message = f"In {file}, line {match['line'] or match['host_line']}: {message}"
            line = _line_that_leads_to(file, lines[at + 1 :], source)
        else:
            line = int(match["line"] or match["host_line"])
            message, for_caller = with_advice(message, "".join(source.split("\n")[line - 1 : line]))
            if is_syntax and message == match["text"]:
                quoted, caret, *_ = *lines[at + 1 : at + 3], "", ""
                message, line = placed(message, line, not quoted[: caret.find("^")].strip(), source)
        key = header_for(match["text"]) or (message, None if match["text"].endswith("is undefined") else line)
        yield key, Finding("compile", message + for_caller, severity, line, _for_caller=for_caller), is_syntax
    if any(_UNCLOSED in each for each in lines) and (brace := unclosed_brace(source)):
        yield brace, Finding("compile", brace[0], line=brace[1]), True


def _place(complaint: re.Match[str]) -> tuple[str | None, ...]:
    return complaint.group("file", "line") if complaint.re is _FRONT_END else ()


def _from_assembler(text: str, source: str) -> tuple[int | None, str, str]:
    if not (sizes := re.search(r"too much shared data \((0x[0-9a-f]+) bytes, (0x[0-9a-f]+) max", text)):
        return None, text, ""
    numbered = enumerate(without_comments(source).split("\n"), start=1)
    lines = [number for number, code in numbered if "__shared__" in code and "extern" not in code]
    used, most = (int(each, 16) for each in sizes.groups())
    message = f"The kernel declares {used:,} bytes of __shared__ memory, and the limit is {most:,}. Use smaller tiles."
    return lines[0] if len(lines) == 1 else None, message, " Or declare it extern __shared__ with [], and pass shared=."


def _line_that_leads_to(header: str, following: list[str], source: str) -> int | None:
    """The user's line that instantiated the faulty template, or else the one that included its header."""
    for text in following:
        if _FRONT_END.match(text):
            break
        if (match := _INSTANTIATED_AT.search(text)) and SOURCE_NAME in match[0]:
            return int(match[1])
    numbered = enumerate(source.splitlines(), start=1)
    return next((number for number, text in numbered if "include" in text and header in text), None)
