"""Adds `%%kernel` and the display of results to IPython. It loads the rest only when they are used."""

from typing import Any


def register(shell: Any) -> None:
    def kernel(line: str, cell: str) -> None:
        """%%kernel [name] [MACRO=value ...]: compiles the cell as CUDA and binds its kernels, or this name."""
        from workbench.ui.magic import compile_cell
        from workbench.ui.pages.markup import compile_report

        names, findings = compile_cell(line, cell, shell.user_ns)
        plain = "\n".join(map(str, findings)) or f"Compiled {', '.join(names)}."
        shell.display_pub.publish({"text/html": str(compile_report(names, findings)), "text/plain": plain})

    def with_tabs(run: Any, **options: Any) -> Any:
        from workbench.ui.panels.explorer import explore

        return explore(run)._repr_mimebundle_(**options)

    def results_as_html(results: Any) -> str:
        from workbench import plots
        from workbench.experiments.results import record_of, results_title
        from workbench.ui.pages.markup import results_report

        return str(
            results_report(
                results, results_title(results), [plots.results(results)] if record_of(results).rungs else [], True
            )
        )

    def tuning_as_html(tuning: Any) -> str:
        from workbench.ui.pages.tuning import tuning_page

        return str(tuning_page(tuning))

    def network_run_as_html(report: Any) -> str:
        from workbench.ui.panels.explorer import network_page

        return network_page(report)

    shell.register_magic_function(kernel, "cell")
    formatter = shell.display_formatter
    if getattr(shell, "kernel", None):  # a terminal has no use for widgets
        formatter.mimebundle_formatter.for_type_by_name("workbench.core.result", "Run", with_tabs)
    as_html = formatter.formatters["text/html"].for_type_by_name
    as_html("workbench.experiments.results", "Results", results_as_html)
    as_html("workbench.experiments.tuning.tuning", "Tuning", tuning_as_html)
    as_html("workbench.networks.report", "NetworkRun", network_run_as_html)
