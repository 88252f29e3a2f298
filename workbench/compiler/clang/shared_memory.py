"""Takes __shared__ variables through clang's optimiser as NVIDIA's would leave them."""

import re

from workbench.compiler.clang.ir import FUNCTION, VALUE

_SHARED = re.compile(r"^(@[\w$.]+)( = [\w ]*)addrspace\(3\) (global .*), align (\d+)", re.MULTILINE)
# The section marks it, and keeps the optimiser from raising its alignment.
_DISGUISED = re.compile(r'^(@[\w$.]+)( = [\w ]*?)(global .*), section "shared"', re.MULTILINE)
_DYNAMIC_ALIGNMENT = 16


def disguised(ir: str) -> str:
    """Make each variable that is ever read an ordinary one, which must be kept as it is.

    The optimiser sees no alignment through a cast to another address space, and so would merge no neighbouring loads.
    It would also fold a variable that is never written into nothing, and one that is written once into a constant.
    Those are the unwritten reads and the races that the emulator is to find.
    """
    names = [
        name for name, linkage, *_ in _SHARED.findall(ir) if "external" in linkage or not _is_only_written(name, ir)
    ]

    def definition(each: re.Match[str]) -> str:
        alignment = max(int(each[4]), _DYNAMIC_ALIGNMENT * ("external" in each[2]))
        return f'{each[1]}{each[2]}{each[3]}, section "shared", align {alignment}' if each[1] in names else each[0]

    for name in names:
        ir = ir.replace(_as_generic(name), name)
    kept = ", ".join(f"ptr {name}" for name in names)
    keeper = f'@llvm.used = appending global [{len(names)} x ptr] [{kept}], section "llvm.metadata"\n'
    return _SHARED.sub(definition, ir) + keeper * bool(names)


def restored(ir: str) -> str:
    names = {name for name, *_ in _DISGUISED.findall(ir)}
    ir = re.sub(r"(?<=[ (])@[\w$.]+", lambda use: _as_generic(use[0]) if use[0] in names else use[0], ir)
    return _DISGUISED.sub(r"\1\2addrspace(3) \3", ir)


def _as_generic(name: str) -> str:
    return f"addrspacecast (ptr addrspace(3) {name} to ptr)"


def _is_only_written(variable: str, ir: str) -> bool:
    for function in FUNCTION.findall(ir):
        pointers = {variable}
        for line in function.split("\n") if variable in function else ():
            value, _, place = line.partition(", ptr ")
            if not pointers.isdisjoint(VALUE.findall(line)):
                if made := re.match(r"  (\S+) = getelementptr ", line):
                    pointers.add(made[1])
                elif not (value.startswith("  store ") and place and pointers.isdisjoint(VALUE.findall(value))):
                    return False
    return True
