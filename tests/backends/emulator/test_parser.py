"""Seeded properties of the PTX parser."""

import random

import pytest

from workbench.backends.emulator import instructions  # noqa: F401 (it registers the decoders)
from workbench.backends.emulator.execution.flow import Routine
from workbench.backends.emulator.ptx.parser import parse
from workbench.backends.emulator.ptx.syntax import Address, Immediate, Instruction, Name, Unsupported
from workbench.compiler.kernel import compile_kernel
from workbench.core.job import Program

SPELLINGS = ["add.s32", "ld.global.nc.L1::no_allocate.v4.f32", "cp.async.ca.shared::cta.global", "ret"]


def random_operand(chance, nested=False):
    """An operand and its tokens."""
    number, name = chance.randrange(-(2**40), 2**40), chance.choice(["%r1", "%tid.x", "$L__BB0_2", "_Z1fv", "p"])
    bits = chance.getrandbits(32)
    choices = [
        (Name(name), [name]),
        (Name(name, negated=True), ["!", name]),
        (Immediate(number), [chance.choice([str, hex])(number)]),
        (Immediate(bits, 4), [f"0f{bits:08X}"]),
        (Address(name, number), ["[", name, "+", str(number), "]"]),
    ]
    if not nested:
        parts = [random_operand(chance, nested=True) for _ in range(chance.randint(1, 4))]
        choices.append((tuple(part for part, _ in parts), ["{", *separated(parts), "}"]))
    return chance.choice(choices)


def separated(parts):
    return [token for _, tokens in parts for token in (",", *tokens)][1:]


@pytest.mark.parametrize("seed", range(5))
def test_printed_instructions_parse_back_whatever_the_spacing(seed):
    chance, expected, tokens = random.Random(seed), [], []
    for _ in range(100):
        parts = [random_operand(chance) for _ in range(chance.randrange(5))]
        guard, spelling = chance.choice([None, Name("%p1"), Name("%p1", negated=True)]), chance.choice(SPELLINGS)
        expected.append(Instruction(spelling, tuple(part for part, _ in parts), guard))
        tokens += [*(["@" + "!" * guard.negated + guard.text] if guard else []), spelling, *separated(parts), ";"]
    text = "".join(token + chance.choice([" ", "\t", "\n", " // a; comment\n", " /* } */ "]) for token in tokens)
    assert parse(f".entry k() {{ {text} }}").functions["k"].body == expected


@pytest.mark.parametrize("seed", range(5))
def test_damaged_ptx_parses_or_is_unsupported(seed):
    source = """__constant__ float c[2] = {1, 2};
    __global__ void k(float* y, int n) { __shared__ float s[9]; while (n--) s[n] = c[n]; printf("%f", *y = s[3]); }"""
    words, chance, refused = compile_kernel(Program(source), None, "compute_80").ptx.split(" "), random.Random(seed), 0
    for _ in range(40):
        damaged = list(words)
        damaged[chance.randrange(len(words))] = chance.choice(["", "{", "}", ";", "[", "0f", "-", *words[:50]])
        try:
            for function in parse(
                " ".join(damaged[: chance.choice([None, chance.randrange(len(words))])])
            ).functions.values():
                Routine(function)
        except Unsupported:
            refused += 1
    assert 0 < refused < 40


def test_names_in_nested_scopes_do_not_collide():
    body = parse(".entry k() { { .reg .pred p; L: @p bra L; } { .reg .pred p; L: @p bra L; } }").functions["k"].body
    assert body[0].name == body[1].operands[0].text != body[2].name == body[3].operands[0].text
    assert body[1].guard != body[3].guard
