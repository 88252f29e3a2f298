import pytest

from workbench.cli.settings import values_in
from workbench.ops.typed_sizes import parse_size


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("28*28+1", 785),
        (" 6,000 ", 6000),
        ("6_000", 6000),
        ("2^20", 1 << 20),
        ("1<<10", 1024),
        ("28 × 28\u00a0− 4", 780),
        ("(6,000+8)/8", 751),
        ("007", 7),
        ("16e9", 16 * 10**9),
    ],
)
def test_sizes_as_people_type_them(text, size):
    assert parse_size("n", text) == size


@pytest.mark.parametrize(
    "text",
    [
        "",
        "6,00",
        "6.000",
        "1,2",
        "7/2",
        "1/0",
        "9**9**9",
        "1<<999999999",
        "2²",
        "(" * 90,
        "1e-3",
        "__import__('os')",
        "9" * 5000,
        "0x10",
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(ValueError, match="n must be a whole number"):
        parse_size("n", text)


def test_commas_in_a_sweep():
    assert values_in({"a": "6,000", "b": "128,256", "c": "28*28,25,088"}) == {
        "a": 6000,
        "b": [128, 256],
        "c": [784, 25088],
    }
