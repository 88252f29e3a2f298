"""Every example and command in the manual is run here, or by the test that ELSEWHERE names."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from support import ROOT

from workbench.system.folders import EXERCISES, NOTEBOOKS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ELSEWHERE = {
    r"python start\.py( test.*)?$|pytest ": ".ci/run",
    r"pip (install|wheel) |workbench$": "tests/package",
    r"workbench exec($| FILE)": "tests/programs",
    r"dask ": "tests/test_docs.py",
}
NEEDS_A_GPU = r"workbench (bench|calibrate)|python benchmarks/(classroom|drivers)"
TAKES_MINUTES = r"python benchmarks/(debugger|emulator|estimates|long_use|marking|own_tuning|pictures|programs|tuning)"
PLACEHOLDERS = {"[NAME…]": "bulk_copy_pitch", "[OPERATION…]": "sgd", "OPERATION…": "sgd", "[LADDER…]": "sum"}


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return [text for kind, text in found if kind == language]


def commands_in(page):
    """The hub's page changes the machine, as root. Its own tests do the same in a namespace."""
    lines = [] if page.name == "hub.md" else [line for block in blocks(page, "sh") for line in block.splitlines()]
    inline = re.findall(r"`((?:workbench|python|pip|jupyter|dask|pytest) [^`]+)`", page.read_text(encoding="utf-8"))
    return [each.partition(" #")[0].strip() for each in (*lines, *inline)]


ONLY_MENTIONED = {"workbench tune", "workbench grade"}
COMMANDS = sorted({each for page in PAGES for each in commands_in(page)} - ONLY_MENTIONED)
RUN_HERE = [each for each in COMMANDS if not any(re.match(pattern, each) for pattern in ELSEWHERE)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for example in blocks(page, "python"):
        exec(example, namespace)
    if cells := blocks(page, "ipython"):
        shell = InteractiveShell.instance()
        try:
            assert [shell.run_cell(each) for each in ("%load_ext workbench", *cells)][-1].result.ok
        finally:
            InteractiveShell.clear_instance()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        other = page.parent / (target or page.name)
        assert other.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", other.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (
                target,
                anchor,
            )


def test_the_readme_lists_every_page_and_the_schedule_every_lesson_and_exercise():
    readme, schedule = (each.read_text(encoding="utf-8") for each in (PAGES[0], ROOT / "docs" / "teaching.md"))
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
    assert [each.name for each in EXERCISES.iterdir() if f"`{each.name}`" not in schedule] == []
    assert len(re.findall(r"^\| \d \| \d+\. ", schedule, re.MULTILINE)) == len(list(NOTEBOOKS.glob("[0-9][0-9]_*"))) - 1


@pytest.mark.parametrize("command", sorted(set(COMMANDS) - set(RUN_HERE)))
def test_a_command_that_is_not_run_here_is_run_where_it_is_said_to_be(command):
    (place,) = (ROOT / each for pattern, each in ELSEWHERE.items() if re.match(pattern, command))
    if place.name == "run":
        assert command in place.read_text()
    else:
        text = "".join(each.read_text() for each in ([place] if place.is_file() else place.glob("*.py")))
        assert [word for word in command.split()[:2] if not re.search(rf'["\s]{word}[",]', text)] == []


@pytest.fixture
def class_folder(tmp_path):
    (tmp_path / "submissions" / "ana").mkdir(parents=True)
    shutil.copy(EXERCISES / "vector_add" / "solution.cu", tmp_path / "submissions" / "ana" / "vector_add.cu")
    (tmp_path / "roster.csv").write_text("student\nana\nbo\n")
    for each in ("benchmarks", "tests"):
        (tmp_path / each).symlink_to(ROOT / each)
    shutil.copytree(NOTEBOOKS, tmp_path, dirs_exist_ok=True)
    return tmp_path


@pytest.mark.commands
@pytest.mark.parametrize("command", RUN_HERE)
def test_a_command_succeeds(command, class_folder, request):
    if re.match(NEEDS_A_GPU, command):
        request.getfixturevalue("gpu")
    words = filter(
        None, (PLACEHOLDERS.get(each, each) for each in shlex.split(command.replace("python start.py", "workbench")))
    )
    program, *arguments = words
    if re.match(TAKES_MINUTES, command):
        arguments.append("--brief")
    arguments += ["--users=1"] * (command == "python benchmarks/memory.py")
    start = [sys.executable, *["-P", "-m", program] * (program != "python")]
    done = subprocess.run([*start, *arguments], cwd=class_folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout or next(class_folder.glob("*.html")).read_text().count('src="data:image/png') >= 4


@pytest.mark.commands
def test_a_cluster_started_as_the_manual_says(class_folder):
    (worker,) = (each for each in COMMANDS if each.startswith("dask worker"))
    dask, about = Path(sys.executable).with_name("dask"), class_folder / "scheduler.json"
    on_loopback = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
    processes = [subprocess.Popen([dask, "scheduler", "--port", "0", "--scheduler-file", about, *on_loopback])]
    try:
        import distributed

        with distributed.Client(scheduler_file=str(about), timeout=60) as client:
            address = client.scheduler.address
            processes.append(
                subprocess.Popen([dask, *shlex.split(worker.replace("ADDRESS", address))[1:], *on_loopback])
            )
            client.wait_for_workers(1, timeout=60)
            assert [each["memory_limit"] for each in client.scheduler_info()["workers"].values()] == [0]
        sweep = [sys.executable, "-m", "workbench", "sweep", "relu", "n=1..3", "--scheduler", address]
        assert subprocess.check_output(sweep, text=True).startswith("6 of 6 runs match NumPy")
    finally:
        for each in reversed(processes):
            each.terminate()
            each.wait()
