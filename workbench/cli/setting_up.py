"""`workbench setup`: fetches what the compiler lacks, so that the first kernel does not wait for it."""

import sys
from argparse import Namespace

from workbench.cli.output import print_json
from workbench.compiler.front_end import front_end
from workbench.compiler.kernel import compile_kernel
from workbench.core.card import EMULATED
from workbench.core.finding import Rejected
from workbench.core.job import Program


def set_up(options: Namespace) -> bool:
    compiler = front_end()
    try:
        compiler.set_up(lambda progress: print(progress.stage, file=sys.stderr, flush=True))
        # The first compile also builds what every later one needs.
        compile_kernel(Program("__global__ void nothing() {}"), None, f"sm_{EMULATED.architecture}")
    except Rejected as rejection:
        raise ValueError(rejection.findings[0].message) from None
    version = "{}.{}".format(*compiler.version())
    if options.json:
        print_json({"compiler": compiler.name, "version": version})
    else:
        print(f"{compiler.name} {version} is ready.")
    return True
