import random

import pytest

from workbench.compiler.mangling import function_name, variable_name, without_made_up_namespaces


@pytest.mark.parametrize(
    ("mangled", "name"),
    [
        ("table", "table"),
        ("_ZZ1kPfE6w_tile", "w_tile"),
        ("_ZN2ns5coefsE", "coefs"),
        ("_ZZ1kPfE2s1_0", "s1"),
        ("_ZN1a1b3c2xE", "c2x"),
        ("_ZZ6sum10xPfE5tiles", "tiles"),
        ("_ZZNK1S1mEiE6member", "member"),
        ("_ZZZ1kPii6float4ENKUliE_clEiE3lam", "lam"),
        ("_ZZ1tIL4Mode16ELi16EiEiT1_E3Eps", "Eps"),
        ("_ZZ1kPii6float4E3two_$_1", "two"),
    ],
)
def test_variables_get_their_source_names(mangled, name):
    assert variable_name(mangled) == name


def test_no_hash_or_process_id_changes_a_name():
    chance = random.Random(0)
    for _ in range(2000):
        unit = f"_00000000_9_kernel_cu_{chance.getrandbits(32):08x}_{chance.randrange(1 << chance.randint(1, 22))}"
        spaces = "".join(f"{len(each + unit)}{each}{unit}" for each in ("_INTERNAL", "_GLOBAL__N_"))
        assert variable_name(f"_ZN{spaces}1a1dE") == "d"
        assert variable_name(f"_ZZN{spaces}1fEiE4tile") == "tile"
        assert function_name(f"_ZN{spaces}1a1kEPi") == "a::k"
        assert without_made_up_namespaces(f"_ZZN{spaces}1fEiE4tile") == "_ZZN1fEiE4tile"
