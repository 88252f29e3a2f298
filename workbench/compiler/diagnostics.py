"""A compiler's log as findings, on the lines of the user's source."""

import re
from pathlib import PurePath

from workbench.compiler.advice import with_advice
from workbench.compiler.source.languages import other_language
from workbench.compiler.source.text import without_comments
from workbench.core.finding import Finding, Severity, has_error

SOURCE_NAME = "kernel.cu"

_FRONT_END = re.compile(
    r"^(?P<file>.+?)(?:\((?P<line>\d+)\)|:(?P<host_line>\d+):\d+): "
    r"(?:catastrophic |fatal |internal )?(?P<level>error|warning)(?: #[\w-]+)?: (?P<text>.*)"
)
_BACK_END = re.compile(r"^(?:ptxas|nvcc|nvrtc)\b.*?(?P<level>error|fatal|warning)\s*: (?P<text>.*)")
_INSTANTIATED_AT = re.compile(rf"at line (\d+)(?: of \S*{re.escape(SOURCE_NAME)})?$")
_MOST_FINDINGS = 20


def findings_in(log: str, source: str, failed: bool) -> list[Finding]:
    if failed and (foreign := other_language(source)):
        return [foreign]
    findings: list[Finding] = []
    lines = log.splitlines()
    for position, text in enumerate(lines):
        if match := _FRONT_END.match(text):
            line: int | None = int(match["line"] or match["host_line"])
            message, file = match["text"], PurePath(match["file"]).name
            if file != SOURCE_NAME:
                if match["level"] == "warning" and "redefinition of macro" in message:
                    continue  # CUDA's headers define the prelude's limits again
                message = f"In {file}, line {line}: {message}"
                line = _line_that_leads_to(file, lines[position + 1 :], source)
            else:
                message = with_advice(message, "".join(lines[position + 1 : position + 2]))
        elif (match := _BACK_END.match(text)) and "aborted due to errors" not in text:
            line, message = _from_assembler(match["text"], source)
        else:
            continue
        severity: Severity = "warning" if match["level"] == "warning" else "error"
        finding = Finding("compile", message, severity, line)
        if finding not in findings:
            findings.append(finding)
    if failed and not has_error(findings):
        findings.append(Finding("compile", log.strip()[:2000] or "The compiler failed and gave no reason."))
    return sorted(findings, key=lambda finding: finding.severity)[:_MOST_FINDINGS]


def _from_assembler(text: str, source: str) -> tuple[int | None, str]:
    if not (sizes := re.search(r"too much shared data \((0x[0-9a-f]+) bytes, (0x[0-9a-f]+) max", text)):
        return None, text
    numbered = enumerate(without_comments(source).split("\n"), start=1)
    lines = [number for number, code in numbered if "__shared__" in code and "extern" not in code]
    return lines[0] if len(lines) == 1 else None, (
        f"The kernel declares {int(sizes[1], 16):,} bytes of __shared__ memory, and the limit is "
        f"{int(sizes[2], 16):,}. Use smaller tiles, or declare it extern __shared__ with [], and pass shared=."
    )


def _line_that_leads_to(header: str, following: list[str], source: str) -> int | None:
    """The user's line that instantiated the faulty template, or else the one that included its header."""
    for text in following:
        if _FRONT_END.match(text):
            break
        if (match := _INSTANTIATED_AT.search(text)) and SOURCE_NAME in match[0]:
            return int(match[1])
    numbered = enumerate(source.splitlines(), start=1)
    return next((number for number, text in numbered if "include" in text and header in text), None)
