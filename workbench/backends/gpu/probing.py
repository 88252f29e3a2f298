"""Finds a way to build for the card, by trying each on the workbench's own kernels."""

from dataclasses import replace

from workbench.backends.gpu.drivers.base import Driver, Module
from workbench.backends.gpu.modules import Builder
from workbench.compiler.front_end import front_end
from workbench.compiler.kernel import compile_kernel
from workbench.compiler.nvcc import find_nvcc, obstacle_from
from workbench.core.card import Card
from workbench.core.finding import Finding, Rejected
from workbench.core.job import Program
from workbench.core.setup import DRIVER_TITLES, Build, Obstacle, Setup

_REBUILD = "Build it again: `pip install --force-reinstall --no-deps --no-cache-dir pycuda`. Or uninstall it."


def working_builder(driver: Driver, card: Card, pycuda_problem: str | None) -> tuple[Builder, Module]:
    """The first builder whose code the driver loads, and the harness as that built it. Raises Rejected."""
    program = Program('#include "common/harness.cu"')  # a compiler that cannot open our folder fails here too
    broken = Obstacle(pycuda_problem, _REBUILD) if pycuda_problem else None
    setup, said = Setup(driver.name, driver.version(), Build.CUBIN, broken), ""
    possible = {
        Build.NVCC: driver.name == "pycuda" and find_nvcc(),
        Build.CUBIN: front_end().assembles,
        Build.PTX: True,
    }
    for build in filter(possible.get, Build):
        builder = Builder(card, replace(setup, build=build))
        try:
            kernel = compile_kernel(program, "hold", builder.target)
            return builder, builder.load(driver, program, [kernel])[0]
        except Rejected as rejection:
            said = rejection.findings[0].message
            if build is Build.NVCC:
                setup = replace(setup, nvcc_obstacle=obstacle_from(said, card))
    raise Rejected(Finding("compile", f"{said} Update the driver."))


def notes_on(setup: Setup) -> list[str]:
    """What every run says of how it reached the card, unless that was by SourceModule."""
    if setup.build is Build.NVCC:
        return []
    assembled = ", the driver assembled it," if setup.build is Build.PTX else ","
    note = f"{front_end().name} compiled this kernel{assembled} and {DRIVER_TITLES[setup.driver]} ran it."
    if setup.pycuda_obstacle:
        note += " PyCUDA does not load: see `workbench doctor`."
    elif setup.nvcc_obstacle:
        note += " nvcc cannot build for this card: see `workbench doctor`."
    elif setup.driver == "pycuda":
        note += " There is no nvcc for SourceModule."
    return [note]
