"""Writes a job as a PyCUDA script that needs nothing of the workbench. Other exports share its parts."""

import io
import keyword
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from workbench.compiler.arguments import FIRST_PARAMETER, offsets_on
from workbench.compiler.environment import specialised
from workbench.compiler.source.text import instantiations, self_contained
from workbench.core.formats import BFLOAT16
from workbench.core.job import Argument, Array, Buffer, Job, Launch, Pointer, Program, Record, pointer_in
from workbench.core.outcome import BoundLaunch
from workbench.system.folders import write_atomically

_LONGEST_LITERAL = 16
_OWN_NAMES = {
    *("np", "cuda", "pycuda", "Path", "SourceModule", "SOURCE", "module", "kernel", "saved", "array", "name"),
    *("int", "float", "bytes", "print", "max", "file", "ctypes", "tensor_map", "padding"),
}
_OPENING = '''\
"""Repeats a run of Kernel Workbench with PyCUDA alone. It checks nothing: try it under compute-sanitizer or ncu."""
{pathlib}
import numpy as np
import pycuda.autoinit
import pycuda.driver as cuda
from pycuda.compiler import SourceModule

SOURCE = {source}

module = SourceModule(SOURCE, options={options!r}, no_extern_c=True{arch})
'''
_TENSOR_MAP = """\
import ctypes
from cuda.bindings import driver as _driver

def tensor_map(address, data_type, sizes, strides, box, swizzle):
    wide, narrow = _driver.cuuint64_t, _driver.cuuint32_t
    error, made = _driver.cuTensorMapEncodeTiled(
        _driver.CUtensorMapDataType(data_type), len(sizes), address, [*map(wide, sizes)], [*map(wide, (*strides, 0))],
        [*map(narrow, box)], [narrow(1)] * len(box), _driver.CUtensorMapInterleave(0),
        _driver.CUtensorMapSwizzle(swizzle), _driver.CUtensorMapL2promotion(0), _driver.CUtensorMapFloatOOBfill(0))
    assert not error, error
    return ctypes.string_at(made.getPtr(), 128)

"""
_PADDING = """\
def padding(by_major):
    # Where an argument that is aligned to 32 bytes or more lies depends on the card's generation.
    major = pycuda.autoinit.device.compute_capability()[0]
    return bytes(by_major[max(since for since in by_major if since <= major)])

"""


def export_to_pycuda(job: Job, bound: Sequence[BoundLaunch], converted: Mapping[str, Array], path: Path) -> None:
    script = Script(job, bound)
    passed = [each for each in job.buffers if each.name in script.names]
    for buffer in passed:
        name = script.add_array(buffer, converted)
        host = with_spare(name, buffer)
        script.add(f"{name}_gpu = cuda.to_device({host})" if buffer.nbytes else f"{name}_gpu = cuda.mem_alloc(1)")
    for symbol in job.symbols:
        if (contents := converted.get(symbol.name, symbol.contents)) is not None:
            entry = bound[0].symbol_entries[symbol.name]
            script.add(f"cuda.memcpy_htod(module.get_global({entry!r})[0], {script.array(entry, contents)})")
    for launch, binding in zip(job.launches, bound, strict=True):
        _add_launch(script, launch, binding)
    script.add("cuda.Context.synchronize()\n")
    as_bits = {script.names[each.name] for each in passed if each.dtype == BFLOAT16}
    for name in (script.names[each.name] for each in passed if each.fetch and each.nbytes):
        shown = f"({name}.astype(np.uint32) << 16).view(np.float32)" if name in as_bits else name
        script.add(f'cuda.memcpy_dtoh({name}, {name}_gpu)\nprint("{name} =", {shown})')

    program = job.launches[0].program
    source = exported_source(program, bound[0]) + instantiations(each.kernel for each in bound)
    opening = _OPENING.format(
        pathlib="\nfrom pathlib import Path\n" if script.saved else "",
        source=string_literal(source),
        options=program.compiler_options(),
        arch=f", arch={target!r}" if (target := target_needed(program)) else "",
    )
    script.write(path, opening)


def exported_source(program: Program, launch: BoundLaunch) -> str:
    """The source with its macros and its own headers written into it."""
    return program.with_macros(self_contained(launch.text, program.include_folders))


def target_needed(program: Program) -> str | None:
    """The target to name, where the one that a compiler would choose for the card will not do."""
    return target if (target := specialised("sm_90", program)).endswith("a") else None


def with_spare(name: str, buffer: Buffer) -> str:
    """The expression for a script's array, and any zeros that are allocated after it."""
    return f"np.append({name}, np.zeros({buffer.spare_elements}, {name}.dtype))" if buffer.spare_elements else name


def size_of(value: Argument) -> int:
    """A typed argument's bytes."""
    if isinstance(value, Record):
        return len(value.raw)
    return value.nbytes if isinstance(value, np.generic) else 8


def launch_keywords(launch: Launch) -> list[str]:
    return [f"grid={launch.grid}", f"block={launch.block}", *([f"shared={launch.shared}"] * bool(launch.shared))]


def unused_name(wanted: str, taken: Collection[str]) -> str:
    name = re.sub(r"\W", "", wanted)
    while not name.isidentifier() or keyword.iskeyword(name) or name in taken:
        name = f"{name}_" if name.isidentifier() else f"_{name}"
    return name


class Script:
    """The lines of Python that repeat a job, and the arrays that are saved beside them."""

    def __init__(self, job: Job, bound: Sequence[BoundLaunch], reserved: Collection[str] = ()) -> None:
        has_records = any(
            isinstance(value, Record) and not value.tensor for each in job.launches for value in each.args
        )
        if has_records or any(each.pointers for each in job.buffers):
            raise ValueError("A launch with wb.struct or wb.pointers cannot be exported.")
        self.lines: list[str] = []
        self.saved: dict[str, Array] = {}
        self._has_maps = self._pads_by_card = False
        self.names: dict[str, str] = {}
        """Each buffer's variable, named after its parameter where it has no better name."""
        taken = {*_OWN_NAMES, *reserved}
        for parameter, _, value in (each for launch in bound for each in launch.arguments):
            if (pointer := pointer_in(value)) and pointer.buffer not in self.names:
                wanted = pointer.buffer if pointer.buffer.isidentifier() else parameter
                self.names[pointer.buffer] = unused_name(wanted, {*taken, *self.names.values()})

    def add(self, line: str) -> None:
        self.lines.append(line)

    def array(self, name: str, contents: Array) -> str:
        contents = contents.view(_portable(contents.dtype))
        if contents.size <= _LONGEST_LITERAL and contents.dtype.kind in "biuf" and np.isfinite(contents).all():
            return f"np.array({contents.tolist()}, {_dtype(contents.dtype)})"
        self.saved[name] = contents
        return f'saved["{name}"]'

    def add_array(self, buffer: Buffer, converted: Mapping[str, Array]) -> str:
        """Make a NumPy array of what a buffer starts with, and give its variable."""
        name, contents = self.names[buffer.name], converted.get(buffer.name, buffer.contents)
        if contents is None:
            self.add(f"{name} = np.full({buffer.data_bytes}, 0xFF, np.uint8)  # unwritten")
            self.add(f"{name} = {name}.view({_dtype(_portable(buffer.dtype))}).reshape({buffer.shape})")
        else:
            self.add(f"{name} = {self.array(name, contents)}")
        return name

    def tensor_map(self, value: Record, address: str) -> str:
        """The expression for a tensor map's bytes. `address` has a place for its array's variable."""
        tensor = value.tensor
        assert tensor
        self._has_maps, array = True, address.format(self.names[value.array.buffer])
        return (
            f"tensor_map({array}, {tensor.data_type}, {tensor.sizes}, {tensor.pitches}, {tensor.box}, {tensor.swizzle})"
        )

    def padding(self, by_major: Mapping[int, int]) -> str:
        """The start of a sum of bytes, which puts those that follow in their place on any card."""
        if len(counts := set(by_major.values())) == 1:
            return "".join(f"bytes({count}) + " for count in counts if count)
        self._pads_by_card = True
        return f"padding({dict(by_major)}) + "

    def write(self, path: Path, opening: str, indent: str = "") -> None:
        lines = [*_TENSOR_MAP.splitlines() * self._has_maps, *_PADDING.splitlines() * self._pads_by_card, *self.lines]
        if self.saved:
            lines = ['saved = np.load(Path(__file__).with_suffix(".npz"))', *lines]
            packed = io.BytesIO()
            np.savez(packed, allow_pickle=False, **self.saved)
            write_atomically(path.with_suffix(".npz"), packed.getvalue())
        write_atomically(path, "\n".join([opening, *(indent + each for each in lines), ""]).encode())


def _add_launch(script: Script, launch: Launch, binding: BoundLaunch) -> None:
    values = [value for _, _, value in binding.arguments]
    arguments = [_argument(script, *each) for each in zip(values, _paddings(binding), strict=True)]
    script.add(f'\nkernel = module.get_function("{binding.entry}")')
    if launch.shared:
        script.add(f"kernel.set_attribute(cuda.function_attribute.MAX_DYNAMIC_SHARED_SIZE_BYTES, {launch.shared})")
    arguments += launch_keywords(launch)
    script.add(f"kernel({', '.join(arguments)})")


def _paddings(binding: BoundLaunch) -> list[dict[int, int]]:
    """The bytes before each argument, by the first major capability that has so many."""
    layout = [(alignment, size_of(value)) for _, alignment, value in binding.arguments]
    paddings: list[dict[int, int]] = [{} for _ in layout]
    for architecture in FIRST_PARAMETER:
        end = 0
        for padding, offset, (_, size) in zip(paddings, offsets_on(architecture, layout), layout, strict=True):
            padding[architecture // 10], end = offset - end, offset + size
    return paddings


def _argument(script: Script, value: Argument, padding: Mapping[int, int]) -> str:
    """PyCUDA aligns numbers and pointers itself, but bytes must bring their padding."""
    if isinstance(value, Pointer):
        allocation = f"{script.names[value.buffer]}_gpu"
        return f"np.uintp(int({allocation}) + {value.offset_bytes})" if value.offset_bytes else allocation
    if isinstance(value, Record):
        return f"np.frombuffer({script.padding(padding)}{script.tensor_map(value, 'int({}_gpu)')}, np.uint8)"
    number = np.asarray(value)
    if _is_opaque(value):
        return f'np.frombuffer({script.padding(padding)}bytes.fromhex("{number.tobytes().hex()}"), np.uint8)'
    return f"{_dtype(number.dtype)}({number.item() if np.isfinite(number) else repr(str(number))})"


def _is_opaque(value: Argument) -> bool:
    """Whether it must go as bytes, since PyCUDA has no format for it."""
    return isinstance(value, Record | np.void | np.bool_ | np.float16)


def _portable(dtype: np.dtype[np.generic]) -> np.dtype[np.generic]:
    """The type in a script, which needs only NumPy and so holds bfloat16 as its bits."""
    return np.dtype(np.uint16) if dtype == BFLOAT16 else dtype


def _dtype(dtype: np.dtype[np.generic]) -> str:
    return f"np.{dtype.name}" if dtype.kind in "iuf" else f"np.dtype({dtype.descr if dtype.names else dtype.str!r})"


def string_literal(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"""', '\\"\\"\\"').replace("\r", "")
    return f'"""\\\n{escaped.rstrip()}\n"""'
