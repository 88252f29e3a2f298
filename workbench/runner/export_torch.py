"""Writes a job as a PyTorch extension: one Python file, which builds its kernels and can repeat their launches."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from workbench.core.formats import BFLOAT16
from workbench.core.job import Argument, Array, Buffer, Job, Launch, Pointer, Record
from workbench.core.outcome import BoundLaunch
from workbench.runner.export import (
    Script,
    exported_source,
    launch_keywords,
    size_of,
    string_literal,
    target_needed,
    unused_name,
    with_spare,
)

_TENSOR_TYPES = {
    "bool": "Bool",
    "int8": "Char",
    "int16": "Short",
    "int32": "Int",
    "int64": "Long",
    "uint8": "Byte",
    "uint16": "UInt16",
    "uint32": "UInt32",
    "uint64": "UInt64",
    "float16": "Half",
    "bfloat16": "BFloat16",
    "float32": "Float",
    "float64": "Double",
    "complex64": "ComplexFloat",
    "complex128": "ComplexDouble",
}
_NUMBER_TYPES = {"bool": "bool", "float32": "float", "float64": "double"} | {
    f"{sign}int{bits}": f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)
}
_OF_THE_BINDING = {"grid", "block", "shared", "guard", "args", "addresses", "address", "bytes_of", "Sizes"}
# PyTorch defines these, and so takes from the 16-bit floats the conversions that the kernel was checked with.
_WITHHELD = ("HALF_OPERATORS", "HALF_CONVERSIONS", "HALF2_OPERATORS", "BFLOAT16_CONVERSIONS")

_LAUNCHER = """
cudaError_t launch_{name}(dim3 grid, dim3 block, void** args, int shared, cudaStream_t stream) {{
  const void* address = reinterpret_cast<const void*>(&::{kernel});
  if (shared)
    if (cudaError_t code = cudaFuncSetAttribute(address, cudaFuncAttributeMaxDynamicSharedMemorySize, shared))
      return code;
  return cudaLaunchKernel(address, grid, block, args, shared, stream);
}}
"""
_HELPERS = """\
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/extension.h>

using Sizes = std::array<unsigned, 3>;

void* address(const at::Tensor& tensor, const char* name, at::ScalarType type) {
  TORCH_CHECK(tensor.scalar_type() == type, name, " must hold ", type, ", not ", tensor.scalar_type());
  TORCH_CHECK(tensor.is_contiguous(), name, " must be contiguous");
  TORCH_CHECK(tensor.is_cuda() && tensor.get_device() == c10::cuda::current_device(),
              name, " must be on a GPU, and on the same one as the other tensors");
  return tensor.data_ptr();
}
"""
_BYTES_OF = """
void* bytes_of(std::string& bytes, const char* name, size_t size) {
  TORCH_CHECK(bytes.size() == size, name, " must be ", size, " bytes, not ", bytes.size());
  return bytes.data();
}
"""
_FUNCTION = """
cudaError_t launch_{name}(dim3, dim3, void**, int, cudaStream_t);

void call_{name}({parameters}) {{
{guard}  void* addresses[] = {{{addresses}}};
  void* args[] = {{{args}}};
  C10_CUDA_CHECK(launch_{name}({{grid[0], grid[1], grid[2]}}, {{block[0], block[1], block[2]}}, args, shared,
                               c10::cuda::getCurrentCUDAStream()));
}}
"""
_GUARD = """\
  c10::cuda::OptionalCUDAGuard guard;
  if ({0}.is_cuda()) guard.set_device({0}.device());
"""
_OPENING = '''\
"""A PyTorch extension from Kernel Workbench. Importing this file builds `extension`, and running it repeats the launch.

It needs nvcc, ninja and a PyTorch with CUDA. A function checks its tensors' types, but not their sizes or the grid.
"""
{pathlib}
import numpy as np
import torch
from torch.utils.cpp_extension import load_inline

SOURCE = {source}

BINDING = {binding}

extension = load_inline(
    {name!r},
    cpp_sources=BINDING,
    cuda_sources=SOURCE,
    extra_cuda_cflags={options!r},
    no_implicit_headers=True,
)

if __name__ == "__main__":'''


def export_to_torch(job: Job, bound: Sequence[BoundLaunch], converted: Mapping[str, Array], path: Path) -> None:
    if job.symbols:
        raise ValueError("A launch with symbols= cannot be exported to PyTorch. Pass those arrays as arguments.")
    script = Script(job, bound, reserved={"torch", "extension", "load_inline", "BINDING"})
    passed = [each for each in job.buffers if each.name in script.names]
    types = {each.name: converted[each.name].dtype if each.name in converted else each.dtype for each in passed}
    for buffer in passed:
        name = script.add_array(buffer, converted)
        script.add(f"{name} = {_tensor(name, buffer, types[buffer.name])}")

    functions: dict[str, _Function] = {}
    for launch, binding in zip(job.launches, bound, strict=True):
        if binding.kernel not in functions:
            functions[binding.kernel] = _Function(binding, types, {each.name for each in functions.values()})
        script.add(functions[binding.kernel].call(launch, binding, script))
    for name in (script.names[each.name] for each in passed if each.fetch and each.nbytes):
        script.add(f'print("{name} =", {name}.cpu())')

    program = job.launches[0].program
    launchers = "".join(_LAUNCHER.format(name=each.name, kernel=kernel) for kernel, each in functions.items())
    options = [*program.compiler_options(), *(f"-U__CUDA_NO_{each}__" for each in _WITHHELD)]
    if target := target_needed(program):
        options.append(f"-gencode=arch={target.replace('sm', 'compute')},code={target}")
    opening = _OPENING.format(
        pathlib="\nfrom pathlib import Path\n" if script.saved else "",
        source=string_literal(f"{exported_source(program, bound[0])}\n{launchers}"),
        binding=string_literal(_binding(list(functions.values()))),
        name="workbench_" + re.sub(r"[^0-9A-Za-z]", "_", path.stem),
        options=options,
    )
    script.write(path, opening, indent="    ")


class _Function:
    """A kernel as the extension offers it. Its first launch gives the types of its parameters."""

    def __init__(self, binding: BoundLaunch, types: Mapping[str, np.dtype[np.generic]], taken: set[str]) -> None:
        self.name = unused_name(binding.kernel.partition("<")[0].rpartition("::")[2], taken)
        self._types = types
        self.values: dict[str, Argument] = {}
        for parameter, _, value in binding.arguments:
            self.values[unused_name(parameter, {*_OF_THE_BINDING, *self.values})] = value

    def definition(self) -> str:
        parameters, addresses, args, tensors = [], list[str](), [], []
        for name, value in self.values.items():
            if isinstance(value, Pointer):
                args.append(f"&addresses[{len(addresses)}]")
                tensors.append(name)
                parameters.append(f"at::Tensor {name}")
                held = _TENSOR_TYPES.get(self._types[value.buffer].name, "Byte")
                addresses.append(f'address({name}, "{name}", at::k{held})')
            else:
                number = _number_type(value)
                parameters.append(f"{number or 'std::string'} {name}")
                args.append(f"&{name}" if number else f'bytes_of({name}, "{name}", {size_of(value)})')
        return _FUNCTION.format(
            name=self.name,
            parameters=", ".join([*parameters, "Sizes grid", "Sizes block", "int shared"]),
            guard=_GUARD.format(tensors[0]) if tensors else "",
            addresses=", ".join(addresses or ["nullptr"]),
            args=", ".join(args or ["nullptr"]),
        )

    def registration(self) -> str:
        keywords = "".join(f'py::arg("{each}"), ' for each in (*self.values, "grid", "block"))
        return f'  module.def("{self.name}", &call_{self.name},\n             {keywords}py::arg("shared") = 0);\n'

    def call(self, launch: Launch, binding: BoundLaunch, script: Script) -> str:
        arguments = []
        for first, (name, _, value) in zip(self.values.values(), binding.arguments, strict=True):
            if isinstance(first, Pointer) != isinstance(value, Pointer):
                raise ValueError(
                    f"{name} is a null pointer in only some launches, so it cannot be exported to PyTorch."
                )
            if isinstance(value, Pointer):
                dtype = self._types[value.buffer]
                skipped = value.offset_bytes // (dtype.itemsize if dtype.name in _TENSOR_TYPES else 1)
                arguments.append(script.names[value.buffer] + f".flatten()[{skipped}:]" * bool(skipped))
            elif isinstance(value, Record):
                arguments.append(script.tensor_map(value, "{}.data_ptr()"))
            else:
                arguments.append(_literal(value))
        arguments += launch_keywords(launch)
        return f"extension.{self.name}({', '.join(arguments)})"


def _binding(functions: Sequence[_Function]) -> str:
    definitions = "".join(each.definition() for each in functions)
    registrations = "".join(each.registration() for each in functions)
    helpers = _HELPERS + _BYTES_OF * ("std::string" in definitions)
    return f"{helpers}{definitions}\nPYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {{\n{registrations}}}"


def _tensor(name: str, buffer: Buffer, dtype: np.dtype[np.generic]) -> str:
    """The expression that puts a script's array on the GPU. Records, which no tensor holds, go as bytes."""
    array = f"np.ascontiguousarray({with_spare(name, buffer)})" + ".view(np.uint8)" * (dtype.name not in _TENSOR_TYPES)
    return f"torch.from_numpy({array}){'.view(torch.bfloat16)' * (dtype == BFLOAT16)}.cuda()"


def _number_type(value: Argument) -> str | None:
    """Its type in C++, or None where it must go as bytes."""
    return _NUMBER_TYPES.get(np.asarray(value).dtype.name)


def _literal(value: Argument) -> str:
    number = np.asarray(value)
    if not _number_type(value):
        return f'bytes.fromhex("{number.tobytes().hex()}")'
    return repr(number.item()) if np.isfinite(number) else f'float("{number}")'
