"""Runs single PTX instructions over columns of operands, through the real compiler."""

import numpy as np

import workbench as wb

LANES = 256


def apply(device, instructions, columns, result_bits):
    """Each of `instructions`, such as "add.u32", on unsigned columns. The results are lists of Python integers."""

    def register(bits):
        return {8: "h", 16: "h", 32: "r", 64: "l"}[bits], {8: "uint16_t"}.get(bits, f"uint{bits}_t")

    parameters = "".join(f"const uint{8 * each.itemsize}_t* c{at}, " for at, each in enumerate(columns))
    inputs = ", ".join('"{}"(({})c{}[t])'.format(*register(8 * each.itemsize), at) for at, each in enumerate(columns))
    operands = ", ".join(f"%{at}" for at in range(len(columns) + 1))
    letter, held_as = register(result_bits)
    body = "".join(
        f'asm("{each} {operands};" : "={letter}"(r) : {inputs}); out[{row * LANES} + t] = r;\n'
        for row, each in enumerate(instructions)
    )
    source = f"""#include <stdint.h>
    __global__ void k({parameters}uint{result_bits}_t* out) {{ int t = threadIdx.x; {held_as} r;\n{body} }}"""
    output = wb.empty((len(instructions), LANES), f"uint{result_bits}")
    run = wb.launch(source, grid=1, block=LANES, args=[*columns, output], device=device, inspect=False)
    assert run.ok, run
    return dict(zip(instructions, run.arrays[-1].tolist(), strict=True))


def integers(generator, bits):
    """Random patterns of every length, and the ones at the edges."""
    edges = [0, 1, 2, 31, 32, 33, 63, 64, 255, (1 << bits - 1) - 1, 1 << bits - 1, -2, -1]
    values = [
        edges[generator.integers(len(edges))] if generator.random() < 0.3
        else int(generator.choice([-1, 1]))
        * (int.from_bytes(generator.bytes(8)) >> int(generator.integers(64 - bits, 64)))
        for _ in range(LANES)
    ]  # fmt: skip
    return np.array([value % (1 << bits) for value in values], f"uint{bits}")


def signed(value, bits):
    return value - (value >> bits - 1 << bits)


def assert_matches(results, columns, oracle):
    """`oracle(instruction, *operands)` gives the right bits, or None where anything will do."""
    for instruction, got in results.items():
        for value, *operands in zip(got, *(each.tolist() for each in columns), strict=True):
            assert oracle(instruction, *operands) in (None, value), (instruction, list(map(hex, operands)), hex(value))
