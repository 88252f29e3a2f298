"""Adds `%%kernel`, `%%cuda` and the display of results to IPython. It loads the rest only when they are used."""

import sys
from typing import Any

from workbench.ui import cells, relay


def register(shell: Any) -> None:
    shell.register_magic_function(_kernel, "cell", "kernel")
    if not shell.find_cell_magic("cuda"):  # nvcc4jupyter's stays
        shell.register_magic_function(_cuda, "cell", "cuda")
    if _before_cell not in shell.events.callbacks["pre_run_cell"]:
        shell.events.register("pre_run_cell", _before_cell)
        shell.events.register("post_run_cell", _after_cell)
    if not (kernel := getattr(shell, "kernel", None)):
        return  # a terminal shows each result's repr
    cells.begin(_cell_of(kernel), "")
    # The kernel puts this handler in place between cells, where it would otherwise ignore Interrupt.
    kernel.saved_sigint_handler = lambda *_: relay.start_thread(cells.stop_all)
    shown_by = shell.display_formatter.ipython_display_formatter.for_type_by_name
    shown_by("workbench.core.result", "Run", _show_run)
    shown_by("workbench.core.origin", "Origin", _show_origin)
    shown_by("workbench.core.estimate", "Estimate", _show_estimate)
    shown_by("workbench.programs.report", "ProgramRun", _show_program)
    shown_by("workbench.experiments.results", "Results", _show_results)
    shown_by("workbench.experiments.tuning.tuning", "Tuning", _show_tuning)
    shown_by("workbench.networks.report", "NetworkRun", _show_network_run)
    shell.display_formatter.mimebundle_formatter.for_type_by_name("workbench.plots.style", "Picture", _picture_bundle)


def _before_cell(info: Any) -> None:
    kernel = getattr(cells.shell(), "kernel", None)
    cells.begin(info.cell_id or (kernel and _cell_of(kernel)), info.raw_cell)


def _cell_of(kernel: Any) -> str | None:
    """The id of the cell that is being run. Colab has a place of its own for it."""
    metadata = kernel.get_parent().get("metadata", {})
    found: str | None = metadata.get("cellId") or metadata.get("colab", {}).get("cell_id")
    return found


def _after_cell(result: Any) -> None:
    if (pycuda := sys.modules.get("workbench.programs.pycuda.installing")) and pycuda.is_installed():
        report = pycuda.cell_report()
        if report.launches or report.findings:
            _show_program(report, is_whole=False)
    cells.end()
    if result and isinstance(result.error_in_exec, KeyboardInterrupt):
        cells.stop_all()


def _kernel(line: str, cell: str) -> None:
    """%%kernel [name] [MACRO=value ...]: compiles the cell as CUDA and binds its kernels, or this name."""
    from IPython.core.error import UsageError

    from workbench.ui.magic import compile_cell, source_of
    from workbench.ui.pages.markup import compile_report

    try:
        names, findings = compile_cell(line, cell, cells.shell().user_ns)
    except ValueError as error:
        raise UsageError(str(error)) from None
    plain = "\n".join(map(str, findings)) or f"Compiled {', '.join(names)}."
    _show(compile_report(names, findings, source_of(cell)), plain)


def _cuda(line: str, cell: str) -> Any:
    """%%cuda [-c "nvcc's options"] [--args "the program's"]: builds the cell as a whole program, and runs it."""
    from IPython.core.error import UsageError

    from workbench.ui.program_magic import run_cell

    try:
        return run_cell(line, cell)
    except ValueError as error:
        raise UsageError(str(error)) from None


def _show_program(run: Any, is_whole: bool = True) -> None:
    from workbench.ui.panels.program import ProgramPanel

    ProgramPanel(run, is_whole)._ipython_display_()


def _show(page: str, summary: str) -> None:
    from workbench.ui.pages import still

    cells.shell().display_pub.publish(still.text_of(page, summary))
    if picture := still.picture_of(page):
        cells.shell().display_pub.publish(picture, still.PICTURE_SIZE)


def _show_run(run: Any) -> None:
    from workbench.analysis.estimates import estimate_of
    from workbench.ui.panels.explorer import explore

    if run.device == "cpu":
        estimate_of(run)
    explore(run)._ipython_display_()


def _show_origin(origin: Any) -> None:
    from workbench.ui.pages.markup import result
    from workbench.ui.pages.origin import report

    _show(result(report(origin)), repr(origin))


def _show_estimate(guess: Any) -> None:
    from workbench import plots
    from workbench.ui.pages import markup

    picture = guess.us and markup.result(markup.image(plots.where_time_goes(guess)))
    _show(picture or markup.notice("No estimate", guess.reason), repr(guess))


def _show_results(results: Any) -> None:
    from workbench import plots
    from workbench.experiments.results import record_of, results_title
    from workbench.ui.pages.markup import results_report

    pictures = [plots.results(results)] if record_of(results).rungs else []
    _show(results_report(results, results_title(results), pictures, True), repr(results))


def _show_tuning(tuning: Any) -> None:
    from workbench.ui.pages.tuning import tuning_page

    _show(tuning_page(tuning), repr(tuning))


def _show_network_run(report: Any) -> None:
    from workbench.ui.panels.explorer import network_page

    _show(network_page(report), repr(report))


def _picture_bundle(picture: Any, **options: Any) -> Any:
    from workbench.ui.pages import markup, still

    return still.themed(markup.result(markup.image(picture))), still.PICTURE_SIZE
