"""Adds `%%kernel` and the display of a Run to IPython. It loads the rest only when they are used."""

from typing import Any


def register(shell: Any) -> None:
    def kernel(line: str, cell: str) -> None:
        """%%kernel [name] [MACRO=value ...]: compiles the cell as CUDA and binds its kernels, or this name."""
        from workbench.panels.magic import compile_cell
        from workbench.panels.markup import compile_report

        names, findings = compile_cell(line, cell, shell.user_ns)
        plain = "\n".join(map(str, findings)) or f"Compiled {', '.join(names)}."
        shell.display_pub.publish({"text/html": str(compile_report(names, findings)), "text/plain": plain})

    def as_html(run: Any) -> str:
        from workbench.panels.markup import explaining_pictures, run_report

        where = "on the GPU" if run.device == "gpu" else "on the emulator"
        caption = str(run.timing) if run.timing else where
        return str(run_report(run, caption, [] if run.ok else explaining_pictures(run), with_source=True))

    shell.register_magic_function(kernel, "cell")
    shell.display_formatter.formatters["text/html"].for_type_by_name("workbench.model.run", "Run", as_html)
