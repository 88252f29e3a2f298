"""Builds a libcuda.so.1 whose every function calls `mock_driver.api`, in the Python that loaded it."""

import importlib.util
import os
import re
import subprocess
from pathlib import Path

from workbench.compiler.front_end import front_end
from workbench.programs.build.toolchain import find_compiler

_HERE = Path(__file__).parent
# PyCUDA links to these too, which are in another header or a later one.
_ELSEWHERE = ("cuProfilerInitialize", "cuProfilerStart", "cuProfilerStop", "cuEventElapsedTime_v2")
# No call has more than twelve arguments, and all are integers or pointers.
_SOURCE = """
extern "C" {
int PyGILState_Ensure();
void PyGILState_Release(int), PyErr_Fetch(void**, void**, void**), PyErr_Restore(void*, void*, void*);
void PyErr_Print(), Py_DecRef(void*), *PyImport_ImportModule(const char*);
void* PyObject_CallMethod(void*, const char*, const char*, ...);
long PyLong_AsLong(void*);

static int forward(const char* name, long* arguments) {
  int lock = PyGILState_Ensure(), status = 999;
  void *kind, *value, *trace;
  PyErr_Fetch(&kind, &value, &trace);
  void* api = PyImport_ImportModule("mock_driver.api");
  void* result = api ? PyObject_CallMethod(api, "call", "sl", name, (long)arguments) : 0;
  if (result) status = PyLong_AsLong(result); else PyErr_Print();
  Py_DecRef(result), Py_DecRef(api);
  PyErr_Restore(kind, value, trace);
  PyGILState_Release(lock);
  return status;
}
#define CALL(name) int name(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k) { \\
  long arguments[] = {a, b, c, d, e, f, g, h, i, j, k}; return forward(#name, arguments); }
%s
}
"""


def build(folder):
    """Leave the library in a folder, unless it is there."""
    if not (library := folder / "libcuda.so.1").exists():
        header = next(path for each in front_end().include_folders()[1:] if (path := Path(each, "cuda.h")).exists())
        names = sorted({*re.findall(r"\bcu[A-Z]\w+(?=\)|\(|\s*$)", header.read_text(), re.MULTILINE), *_ELSEWHERE})
        (source := folder / f"{os.getpid()}.cpp").write_text(_SOURCE % "\n".join(f"CALL({each})" for each in names))
        flags = "-shared", "-fPIC", "-nostdlib", "-fno-exceptions", "-fno-sanitize=all", "-Wl,-soname,libcuda.so.1"
        subprocess.run([*find_compiler(), *flags, source, "-o", source.with_suffix(".so")], check=True)
        source.with_suffix(".so").replace(library)


def environment(folder, card, cuda="13.0", with_pycuda=False):
    """The variables with which a new process finds this card. A PyCUDA that is installed comes before our stand-in."""
    build(folder)
    stand_in = [_HERE / "stand_in"] * (with_pycuda and importlib.util.find_spec("pycuda") is None)
    paths = {"LD_LIBRARY_PATH": [folder], "PYTHONPATH": [*stand_in, _HERE.parent]}
    joined = {
        name: os.pathsep.join(filter(None, [*map(str, own), os.environ.get(name)])) for name, own in paths.items()
    }
    return joined | {"MOCK_CARD": card, "MOCK_CUDA": cuda}
