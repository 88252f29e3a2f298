import re
import shutil
from pathlib import Path

import psutil
import pytest

import workbench as wb
from workbench.core.result import evidence, with_evidence
from workbench.course.exercises.checker import check_answer
from workbench.course.exercises.exercise import Assignment
from workbench.course.exercises.includes import foreign_file
from workbench.course.exercises.lookup import find_assignment
from workbench.runner.pool import POOLS
from workbench.runner.workspace import Workspace
from workbench.system.folders import EXERCISES, KERNELS
from workbench.system.progress import Phase, ProgressMonitor

ADD = find_assignment("vector_add")
SOLUTION, SOLUTION_PATH = ADD.files["solution.cu"], EXERCISES / "vector_add" / "solution.cu"


def checked(source, seed=0):
    return check_answer(ADD, source, seed)


def with_body(body):
    return SOLUTION.replace("if (i < n) c[i] = a[i] + b[i];", body)


def test_a_failure_gives_the_smallest_shape_and_its_picture():
    found = checked(SOLUTION.replace("blockIdx.x * blockDim.x + ", ""))
    assert (found.score, found.shape, found.shapes_passed) == (0, "n = 257", 3)
    assert "c" in found.picture().headline.split()


def test_shapes_follow_the_seed():
    assert ADD.shapes(1) == ADD.shapes(1) != ADD.shapes(2)


@pytest.mark.slow
def test_a_kernel_that_never_ends_stops_at_the_same_instruction_every_time():
    first, second = (checked(with_body('while (true) printf("%d", i);')) for _ in range(2))
    assert (first.score, evidence(first.run).effort) == (0, evidence(second.run).effort)
    assert "budget of instructions" in first.reason


def test_what_the_emulator_lacks_is_for_review():
    found = checked(with_body("if (i < n) c[i] = tex2Dgather<float4>(n, i, 0).x;"))
    assert (found.score, found.reason[:8]) == (None, "review: ")


def test_a_worker_that_never_starts_is_for_review(monkeypatch):
    POOLS["cpu"].close()
    monkeypatch.setattr("workbench.runner.worker.SECONDS_TO_PREPARE", 0.0)
    found = checked(SOLUTION)
    assert (found.score, found.reason[:8], "Starting took" in found.reason) == (None, "review: ", True)


def test_a_worker_that_stalls_is_for_review(monkeypatch):
    monkeypatch.setattr("workbench.course.exercises.checker._BACKSTOP_SECONDS", 2.0)
    monkeypatch.setattr("workbench.runner.replay._GRACE_SECONDS", 0.0)
    endless = ADD.files["exercise.py"] + "EXERCISE._terms = EXERCISE._terms._replace(budget=1e18)\n"

    def stall(progress):
        if progress.phase is Phase.EXECUTING:
            psutil.Process(workspace._worker._process.pid).suspend()

    workspace = Workspace("cpu", ProgressMonitor(stall))
    monkeypatch.setattr("workbench.course.exercises.checker.Workspace", lambda *_: workspace)
    assignment = Assignment("vector_add", {**ADD.files, "exercise.py": endless})
    found = check_answer(assignment, with_body("while (*(volatile float*)a) {}"), 0)
    assert (found.score, found.reason[:8]) == (None, "review: ")


@pytest.mark.parametrize(
    "text",
    [
        '#include "PATH"',
        "#include <PATH>",
        '#include "../exercises/vector_add/solution.cu"',
        '#include "common/../../exercises/vector_add/solution.cu"',
        '#include "elementwise/scalar.cu"',
        '#define FILE "PATH"\n#include FILE',
        '#inc\\\nlude "PATH"',
        '#inc\\ \r\nlude "PATH"',
        '%:include "PATH"',
        '# /* a\n b */ include "PATH"',
        '#\f\vinclude "PATH"',
        '#include /* <stdio.h> */ "PATH"',
        '#include_next "PATH"',
        '#import "PATH"',
        'constexpr auto s = R"x(" /*)x";\n#include "PATH"\n// */',
    ],
)
def test_an_answer_cannot_pull_in_a_solution(text):
    found = checked(text.replace("PATH", str(SOLUTION_PATH)))
    assert found.score == 0
    assert "may include only" in found.reason


def test_code_from_another_file_is_noticed_however_it_got_in(tmp_path):
    (path := tmp_path / "corrigé.cu").write_text(SOLUTION)
    options = {"grid": 1, "block": 1, "args": [[1], [1], [1], 1], "device": "cpu"}
    assert foreign_file(wb.launch(f'#include "{path}"', "vector_add", **options)) == path.name


def test_cudas_headers_ours_and_comments_are_allowed():
    headers = '#include <stdio.h>\n#include <cuda_fp16.h>\n#include "common/activations.cuh"\n// #include "../old.cu"\n'
    assert checked(headers + SOLUTION.replace("a[i] + b[i]", "relu(a[i]) - relu(-a[i]) + b[i]")).score == 1


def test_whatever_our_headers_include_is_allowed():
    names = {name for each in KERNELS.glob("common/*.cuh") for name in re.findall(r'#include "(.*)"', each.read_text())}
    run = wb.launch(SOLUTION, grid=1, block=1, args=[[1], [1], [1], 1], device="cpu")
    assert foreign_file(with_evidence(run, files=frozenset(str(KERNELS / each) for each in names))) is None


def test_check_serves_a_test_framework(tmp_path):
    with pytest.raises(AssertionError, match="there is no answer at"):
        wb.check("vector_add", folder=tmp_path)
    (tmp_path / "vector_add.cu").write_text(with_body("if (i == 0) for (int j = 0; j < n; ++j) c[j] = a[j] + b[j];"))
    with pytest.raises(AssertionError, match=r"scores 0\.5.*seed 7.*inefficient"):
        wb.check("vector_add", folder=tmp_path, seed=7)
    assert 0.5 == wb.check("vector_add", folder=tmp_path, at_least=0.5) < wb.check("vector_add", SOLUTION) == 1


def test_an_instructors_own_exercise(tmp_path, monkeypatch):
    own = shutil.copytree(EXERCISES / "vector_add", tmp_path / "vector_gap")
    (own / "exercise.py").write_text((own / "exercise.py").read_text().replace("b: a + b", "b: a - b"))
    (own / "solution.cu").unlink()
    answer = SOLUTION.replace("a[i] + b[i]", "a[i] - b[i]")
    assert wb.check("vector_gap", answer, exercises=tmp_path) == 1
    with pytest.raises(ValueError, match="There is no exercise 'vector_gap'"):
        wb.check("vector_gap", answer)
    monkeypatch.setenv("WORKBENCH_EXERCISES", str(tmp_path))
    assert wb.check("vector_gap", answer) == 1
    (own / "exercise.py").write_text("import workbench as wb\nEXERCISE = wb.Exercise(1 / 0)")
    with pytest.raises(ValueError, match=r"vector_gap/exercise\.py raised ZeroDivisionError"):
        wb.exercise("vector_gap")


@pytest.mark.parametrize(
    "source",
    [
        "template <class T>\n" + SOLUTION.replace("float", "T"),
        "template <int THREADS = 256>\n" + SOLUTION.replace("blockDim.x", "THREADS"),
        "__global__ void init(float* a) {}\n"
        + SOLUTION.replace("vector_add", "add")
        + "int main() { init<<<1, 1>>>(0); }",
        with_body("extern __shared__ float s[]; if (i < n) s[threadIdx.x] = a[i], c[i] = s[threadIdx.x] + b[i];"),
        with_body('if (i < n) c[i] = a[i] + b[i], printf("%f %f", a[i], b[i]);'),
    ],
)
def test_right_answers_in_other_forms(source):
    assert checked(source).score == 1


@pytest.mark.parametrize(
    "source",
    [
        "__device__ float z[1 << 28];\n" + with_body("if (i < n) z[i] = a[i], c[i] = z[i] + b[i];"),
        with_body("volatile float t[1 << 18]; if (i < n) t[i] = a[i], c[i] = t[i] + b[i];"),
    ],
)
def test_an_answer_that_takes_too_much_memory_is_never_given_it(source):
    found = checked(source)
    assert (found.score, found.run.findings[0].kind) == (0, "launch")


def test_a_stub_with_no_kernel_is_the_instructors_mistake(tmp_path):
    own = shutil.copytree(EXERCISES / "vector_add", tmp_path / "blank")
    (own / "solution.cu").unlink()
    (own / "stub.cu").write_text("// TODO")
    with pytest.raises(ValueError, match="must declare the kernel"):
        wb.check("blank", SOLUTION, exercises=tmp_path)


def test_an_answer_with_other_parameters_is_told_to_keep_the_stubs():
    assignment = find_assignment("vector_add")
    reason = check_answer(assignment, assignment.files["solution.cu"].replace("float", "double"), 0).reason
    assert reason.endswith("is float32. The checker passes what the stub takes, so keep its parameters as they were.")


def test_an_answer_is_not_told_to_change_a_launch_that_it_cannot_reach():
    found = check_answer(
        find_assignment("vector_add"), with_body("extern __shared__ volatile int s[]; s[90000] = 1;"), 0
    )
    assert "out-of-bounds" in found.reason
    assert "shared=" not in found.reason


def edited_solution(name, old, new, seed=0):
    assignment = find_assignment(name)
    assert old in assignment.files["solution.cu"]
    return check_answer(assignment, assignment.files["solution.cu"].replace(old, new), seed)


@pytest.mark.parametrize(
    "declaration",
    [
        "extern volatile __shared__ float partial[];",
        "__shared__ extern float partial[];",
        "extern __align__(16) __shared__ float partial[];",
        "\n#define DYNAMIC extern\nDYNAMIC __shared__ float partial[];",
    ],
)
def test_dynamic_shared_memory_is_given_however_it_is_spelled(declaration):
    assert edited_solution("block_sum", "__shared__ float partial[256];", declaration).score == 1


def test_a_compiler_that_is_stopped_is_for_review(monkeypatch):
    monkeypatch.setattr(wb.limits, "compile_seconds", 1)
    doubling = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(22))
    found = checked(f"#define M0 c[0] += a[0];\n{doubling}{with_body('M22')}")
    assert (found.score, found.reason[:8]) == (None, "review: ")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("negative_max", "col < cols;", "col < cols - (cols > 128);"),
        ("negative_max", "col < cols;", "col < min(cols, 12288);"),
        ("warp_max", "best = fmaxf(best, x[", "if (col != 77) best = fmaxf(best, x["),
        ("warp_max", "-INFINITY", "-1e38f"),
        ("row_softmax", "largest = -INFINITY", "largest = -250"),
        ("block_scan", "int total =", "float total ="),
        ("vector_add", "int i", "unsigned short i"),
    ],
)
def test_answers_that_are_wrong_only_far_from_the_usual(name, old, new, seed):
    assert edited_solution(name, old, new, seed).score == 0


@pytest.mark.parametrize(
    ("answer", "said", "unsaid"),
    [
        ("aligned_rows.slow", "float4", "lanes"),
        ("vector_add.slow", "1 of its 32 lanes", "float4"),
        ("stencil.slow", "each value of x 9 times", "lanes"),
        ("stencil.slow.2", "atomics on x", "lanes"),
        ("relu_backward.slow", "neighbouring addresses", "times"),
        ("block_sum.slow.4", "Share its work", "banks"),
    ],
)
def test_advice_comes_from_what_the_answer_did(answer, said, unsaid):
    source = (Path(__file__).with_name("answers") / f"{answer}.cu").read_text()
    advice = " ".join(each.advice for each in check_answer(find_assignment(answer.partition(".")[0]), source, 0).counts)
    assert said in advice
    assert unsaid not in advice
