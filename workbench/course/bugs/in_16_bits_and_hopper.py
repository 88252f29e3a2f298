"""Mistakes that come with bfloat16, and with Hopper's copies and products."""

from dataclasses import replace

from workbench.core.operation import Dispatch, Launch, Operand, Operation, Values, Variant
from workbench.course.bugs.bug import Bug, forms, like, presets
from workbench.ops.catalogue import operations
from workbench.ops.catalogue.products import ON_HOPPER
from workbench.ops.choosing import kernels_of
from workbench.ops.number_formats import in_format
from workbench.ops.values import empty

_LINEAR = in_format(operations["linear"], "bfloat16")
_RUNGS = {each.name: each for each in kernels_of(_LINEAR)}
_COLS = 64


def _on_hopper(variants: list[Variant | Dispatch]) -> list[Variant]:
    return [replace(each, **ON_HOPPER) for each in variants if isinstance(each, Variant)]


def _adding_rows(name: str, variants: list[Variant | Dispatch], shows: Values, hides: Values) -> Operation:
    return Operation(
        name,
        sizes={"rows": 4, "pitch": _COLS},
        inputs={"x": ("rows", "pitch")},
        outputs={"y": _COLS},
        reference=lambda x: x[:, :_COLS].sum(axis=0),
        terms=lambda rows: rows,
        variants=[
            replace(each, refuse=lambda pitch: f"needs a pitch of at least {_COLS}" if pitch < _COLS else None)
            for each in _on_hopper(variants)
        ],
        presets=presets(shows, hides),
    )


def _one_block() -> Launch:
    return Launch(kernel="add_rows", grid=1, block=_COLS)


def _padded_first(rows: int, pitch: int) -> list[Launch]:
    wider = pitch + -pitch % 4
    padded = empty((rows, wider))
    return [
        Launch(kernel="pad_rows", grid=rows, block=256, args=["x", padded, pitch, wider]),
        replace(_one_block(), args={"x": padded, "pitch": wider}),
    ]


_WITH_PADDING = {
    "__global__ void add_rows": """__global__ void pad_rows(const float* x, float* padded, int pitch, int wider) {
  for (int i = threadIdx.x; i < wider; i += blockDim.x)
    padded[blockIdx.x * wider + i] = i < pitch ? x[blockIdx.x * pitch + i] : 0.0f;
}

__global__ void add_rows"""
}
_UNPADDED = forms("bugs/bulk_rows", _one_block)[0]
_PADDED = replace(forms("bugs/bulk_rows", _padded_first, _WITH_PADDING)[0], name="fixed", fault=None)

BUGS = (
    Bug(
        "The count that stops at 256",
        "Ported to bfloat16, it is right for short rows. Every long row gives 256.",
        "bfloat16 has 8 bits of precision, so 256 + 1 rounds back to 256. Keep sums in float, and round once.",
        "mismatch",
        Operation(
            "narrow_accumulator",
            sizes={"rows": 4, "cols": 1},
            inputs={"x": Operand(("rows", "cols"), "bfloat16")},
            outputs={"counts": Operand("rows", "bfloat16")},
            reference=lambda x: (x > 0).sum(axis=1),
            tolerance=2.0**-8,
            variants=forms(
                "bugs/count_above", lambda rows: Launch(grid=1, block=rows), {"float count": "__nv_bfloat16 count"}
            ),
            presets=presets({"cols": 1000}, {"cols": 300}),
        ),
    ),
    Bug(
        "The padding that was enough for floats",
        "The layer was padded from 785 to 788 inputs, and has run for years. In bfloat16 it crashes.",
        "A copy moves 16 aligned bytes. That is 4 floats, but 8 of these, so the test must be for a multiple of 8.",
        "misaligned",
        like(
            _LINEAR,
            "pitch_of_floats",
            [
                replace(each, capability=_RUNGS["tensor_cores"].capability)
                for each in forms(
                    "product/tensor_cores_16",
                    _RUNGS["tensor_cores"].launch,
                    {"(pitch % 8)": "(pitch % 4)"},
                    inlined="common/product16.cuh",
                )
                if isinstance(each, Variant)
            ],
            {"batch": 8, "inputs": 788, "outputs": 16},
            {"inputs": 792},
            parameters={},
        ),
    ),
    Bug(
        "785 again, in the copy engine",
        "No thread loads a pack any more, and still it runs with rows of 784 or 788 and crashes with 785.",
        "A bulk copy starts on a 16-byte boundary, and three rows in four do not. Pad the rows first.",
        "misaligned",
        _adding_rows("bulk_copy_pitch", [_UNPADDED, _PADDED], {"pitch": 785}, {"pitch": 788}),
    ),
    Bug(
        "The wait that is over already",
        "One row is right. With more, the first is counted again, though not every time.",
        "It always waits for phase 0, which ended with the first row, so it reads before the copy has landed. "
        "The parity must take turns.",
        "uninitialized",
        _adding_rows(
            "same_parity",
            forms("bugs/bulk_rows", _one_block, {"full.wait(r);": "full.wait(0);"}),
            {"rows": 2},
            {"rows": 1},
        ),
        may_hang_a_card=True,
    ),
    Bug(
        "One stage too few",
        "A stage was dropped to save shared memory. Short sums are right, and long ones now and then are not.",
        "wgmma runs on after the warps have passed it. With three stages, the copy for two turns ahead lands on "
        "the one that the other warpgroup's product may still be reading.",
        "race",
        like(
            _LINEAR,
            "stage_reused_early",
            _on_hopper(forms("product/warpgroups_16", _RUNGS["warpgroups"].launch, {"STAGES = 4": "STAGES = 3"})),
            {"batch": 8, "inputs": 256, "outputs": 16},
            {"inputs": 192},
            parameters={},
        ),
    ),
)
