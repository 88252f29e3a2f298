"""A stand-in for Colab: its packages, threads that cannot reach the page, and a page that is not JupyterLab."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
from lab import serving
from support import ROOT

FILES = ROOT / "tests" / "colab"


class Colab:
    """A machine whose working folder is `content`, as on Colab."""

    def __init__(self, environment, home):
        self.python, self.home, self.content = environment / "bin" / "python", home, home / "content"
        self.content.mkdir(parents=True)
        shutil.copytree(FILES / "google", home / "site" / "google")
        profile = home / "ipythondir" / "profile_default"
        profile.mkdir(parents=True)
        (profile / "ipython_kernel_config.json").write_text('{"IPKernelApp": {"extensions": ["google.colab"]}}')
        private = ("IPYTHONDIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "WORKBENCH_DATA")
        self.variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")} | {
            "PATH": f"{environment / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(home / "site"),
            **{name: str(home / name.lower()) for name in private},
        }

    def run(self, *arguments):
        command = [self.python, *arguments]
        done = subprocess.run(command, cwd=self.content, env=self.variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def packages(self):
        return {each["name"]: each["version"] for each in json.loads(self.run("-m", "pip", "list", "--format=json"))}

    def write(self, *cells):
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        nbformat.write(notebook, self.content / "trial.ipynb")

    def execute(self, *cells):
        """Each cell's outputs, from one kernel."""
        self.write(*cells)
        self.run("-m", "nbconvert", "--execute", "--inplace", "trial.ipynb")
        return [cell.outputs for cell in self.saved().cells]

    def saved(self):
        return nbformat.read(self.content / "trial.ipynb", as_version=4)

    def lost(self):
        """The kinds of the messages that threads have sent."""
        return path.read_text().split() if (path := self.content / "lost.txt").exists() else []

    @contextlib.contextmanager
    def showing(self, page, *cells):
        """Runs the cells in the classic notebook, which Colab has installed along with ipywidgets 7's front end."""
        self.write("import workbench as wb", *cells)
        command = [self.python, "-m", "nbclassic", "--no-browser", "--ip=127.0.0.1", "--allow-root"]
        with serving(command, self.variables, self.home / "log", self.content) as server:
            page.goto(f"{server['url']}notebooks/trial.ipynb?token={server['token']}")
            page.wait_for_function("() => Boolean(window.Jupyter?.notebook?.kernel?.widget_manager)")
            # Once it has asked a new kernel for its widgets, the page drops those that it has drawn meanwhile.
            page.evaluate("Jupyter.notebook.execute_cells([0])")
            page.locator(".input_prompt", has_text="[1]").wait_for()
            page.evaluate("Jupyter.notebook.execute_cell_range(1, Jupyter.notebook.ncells())")
            yield


def make_environment(folder):
    """With Colab's own Python, where the machine has it."""
    with_colabs = shutil.which("python3.13") and subprocess.run(["python3.13", "-m", "venv", folder]).returncode == 0
    if not with_colabs:
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
    install = ["-m", "pip", "install", "--quiet", "--no-compile", "--requirement", FILES / "packages.txt"]
    subprocess.run([Path(folder, "bin", "python"), *install], check=True)
