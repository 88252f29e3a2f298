import subprocess
import sys

import pytest

import workbench as wb

pytestmark = pytest.mark.slow

OPENING = "import numpy as np, pycuda.autoinit, pycuda.driver as cuda\nfrom pycuda.compiler import SourceModule\n"
STRAY = '''module = SourceModule("""
__global__ void stray(float* x) {
  x[threadIdx.x + (1 << %d)] = 1;
}""" % 28)
module.get_function("stray")(cuda.Out(np.zeros(4, np.float32)), block=(1, 1, 1))
'''


@pytest.fixture
def run_script(tmp_path):
    def run(text, **settings):
        (tmp_path / "script.py").write_text(OPENING + text)
        return wb.execute(tmp_path / "script.py", **{"device": "cpu", "quiet": True, **settings})

    return run


def placed(run):
    return [(each.kind, each.line) for each in run.findings]


def test_a_fault_raises_pycuda_s_error_and_is_placed_in_a_source_that_was_formatted(run_script, device):
    run = run_script(STRAY, device=device)
    assert (placed(run), run.exit_code) == ([("out-of-bounds", 5)], 1)
    assert run.stderr.endswith("LogicError: cuCtxSynchronize failed: an illegal memory access was encountered\n")
    assert run.stderr.count('File "') == 1
    assert not run.launches[0].run.ok


def test_a_source_that_is_read_from_a_file_keeps_that_file_s_lines(run_script, tmp_path):
    (tmp_path / "k.cu").write_text("// A kernel\n__global__ void k(int* x) {\n  oops;\n}\n")
    run = run_script(f"SourceModule(open({str(tmp_path / 'k.cu')!r}).read())")
    assert [(each.kind, each.file, each.line) for each in run.findings] == [("compile", str(tmp_path / "k.cu"), 3)]


@pytest.mark.parametrize(
    ("line", "kind", "words"),
    [
        ("import pycuda.gl", "unsupported", "pycuda.gl is not served"),
        ("from pycuda.driver import TextureReference", "unsupported", "pycuda.driver.TextureReference"),
        ("cuda.Memcpy3D()", "unsupported", "pycuda.driver.Memcpy3D"),
        ("cuda.memcpy_htod(np.zeros(3), cuda.mem_alloc(24))", "argument", "The destination comes first"),
        ("x = cuda.mem_alloc(8); x.free(); cuda.memset_d8(x, 0, 8)", "out-of-bounds", "x, which was freed"),
        ("cuda.Device(0).pci_bus_id()", "unsupported", "pycuda.driver.Device.pci_bus_id"),
        ("SourceModule('').get_texref('t')", "unsupported", "get_texref"),
        ("cuda.In([1, 2])", "argument", "In takes a NumPy array, and is given a list"),
        ("from pycuda.gpuarray import ones; cuda.memset_d8(ones(1), 0, 8)", "argument", "Pass its .gpudata"),
        ("1 / 0", "crash", "ZeroDivisionError"),
        ("def f(:", "compile", "SyntaxError"),
    ],
)
def test_a_script_s_mistake_is_one_finding_at_its_line(run_script, line, kind, words):
    run = run_script(line)
    assert placed(run) == [(kind, 3)]
    assert words in run.findings[0].message


def test_a_script_has_its_arguments_its_input_its_neighbours_and_its_exit_status(run_script, tmp_path):
    (tmp_path / "neighbour.py").write_text("NAME = 'é'")
    run = run_script(
        "import sys, neighbour\nprint(sys.argv[1:], input(), neighbour.NAME)\nsys.exit(4)", args=[2], stdin="hi"
    )
    assert (run.stdout, run.exit_code, run.findings) == ("['2'] hi é\n", 4, [])


def test_managed_arrays_are_seen_by_both_sides(run_script):
    run = run_script("""x = cuda.managed_zeros(4, np.int32, mem_flags=cuda.mem_attach_flags.GLOBAL)
x[:] = 3
SourceModule("__global__ void k(int* x) { x[threadIdx.x] *= 2; }").get_function("k")(x[1:], block=(2, 1, 1))
cuda.Context.synchronize()
print(x)""")
    assert (run.stdout, run.findings) == ("[3 6 6 3]\n", [])


def test_mapped_and_registered_arrays_have_a_base_that_gives_their_pointer(run_script):
    run = run_script("""k = SourceModule("__global__ void k(int* x) { x[threadIdx.x] += 2; }").get_function("k")
for x in (cuda.pagelocked_zeros(2, np.int32), cuda.register_host_memory(cuda.aligned_zeros(2, np.int32))):
    k(np.intp(x.base.get_device_pointer()), block=(2, 1, 1), texrefs=[])
    cuda.Context.synchronize()
    print(x)
x.base.unregister()
cuda.Context.set_limit(cuda.limit.STACK_SIZE, 2048)
print(x.ctypes.data % 4096, cuda.Context.get_limit(cuda.limit.STACK_SIZE))
print(k.get_attribute(cuda.function_attribute.MAX_THREADS_PER_BLOCK))
assert cuda.pagelocked_zeros(2, padded := np.dtype("i1, i4", align=True)).dtype == padded""")
    assert (run.stdout, run.findings) == ("[2 2]\n[2 2]\n0 2048\n1024\n", [])


def test_a_seeded_generator_fills_arrays_that_streams_copy(run_script):
    run = run_script("""from pycuda import curandom, gpuarray
made = [curandom.XORWOWRandomNumberGenerator(lambda n: gpuarray.ones(n, np.int32)) for _ in "ab"]
x, y, stream = made[0].gen_uniform(999, np.float32), gpuarray.empty(999, np.float32), cuda.Stream()
made[1].fill_uniform(y)
print((x == y).all(), (x > 1).any(), round(float(x.get().mean()), 1), round(made[0].gen_normal(999, "f8").get().std()))
x.set(np.ones(999, np.float32), async_=True, stream=stream)
print(x.get(async_=True, stream=stream).sum())""")
    assert (run.stdout, run.findings) == ("True False 0.5 1\n999.0\n", [])


def test_one_line_serves_this_process_and_again_gives_a_new_context(tmp_path):
    (tmp_path / "own.py").write_text(f"""import workbench as wb; wb.use_pycuda("cpu")
{OPENING}old = cuda.mem_alloc(4)
for code in ({STRAY!r}, "wb.use_pycuda('cpu'); int(old)", "print(cuda.from_device(cuda.to_device(b'a'), 1, 'u1'))"):
    try:
        exec(code)
    except cuda.LogicError as error:
        print(error, *getattr(error, "__notes__", []))
""")
    printed = subprocess.run([sys.executable, tmp_path / "own.py"], capture_output=True, text=True).stdout.splitlines()
    assert "illegal memory access" in printed[0]
    assert "out-of-bounds: Thread 0" in printed[0]
    assert printed[1:] == ["This DeviceAllocation belongs to an earlier context. Make it again.", "[97]"]


def test_nothing_stands_in_for_pycuda_until_it_is_asked_for():
    code = "import sys, workbench as wb; wb.execute, wb.use_pycuda; assert 'pycuda' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
