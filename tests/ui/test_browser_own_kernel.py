"""A learner's own kernel, from its cell to its tuning, in a real JupyterLab."""

import re

import pytest
from lab import field, press
from own_kernels import NAIVE, TILED

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.browser
CALL = """import numpy as np
a, b = np.random.default_rng(0).random((2, 32, 32), dtype=np.float32)
wb.panel(product, grid=(2, 2), block=(16, 16), args=[a, b, wb.empty((32, 32)), 32, 32, 32], reference=np.matmul)"""


def run_in_first_cell(page, text):
    page.locator(".jp-CodeCell .cm-content").first.click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(text)
    page.keyboard.press("Control+Enter")


def type_into(page, label, text):
    field(page, label).select_text()
    page.keyboard.type(text)


def open_pasted_kernel(page):
    run_in_first_cell(page, f"%%kernel{NAIVE}")
    expect(page.locator(".jp-CodeCell").first).to_contain_text("✓ Compiled.")
    run_in_first_cell(page, CALL)
    expect(page.locator(".kw-live .kw-heading b")).to_have_text("product")


def test_a_pasted_kernel_goes_through_sizes_a_second_version_compare_tune_and_the_debugger(page):
    title, call = page.locator(".kw-live .kw-title"), page.locator(".kw-live .kw-call").first
    open_pasted_kernel(page)
    expect(field(page, "grid")).to_have_value("ceil(N / block.x), ceil(M / block.y)")
    type_into(page, "M", "50")
    type_into(page, "K", "21")
    press(page, "Run")
    expect(title).to_have_text("✓ Matches NumPy")
    expect(call).to_have_text("product<<<(2, 4), (16, 16)>>>(A[50, 21], B[21, 32], C[50, 32], 50, 32, 21)")

    page.locator(".kw-input").fill(TILED)
    press(page, "Infer")
    expect(field(page, "block")).to_have_value("TILE, TILE")
    type_into(page, "keep as", "tiled")
    press(page, "Keep")
    expect(field(page, "version").locator("option:checked")).to_have_text("tiled")
    press(page, "launch")
    expect(page.locator(".kw-input")).to_have_value(re.compile(r"grid = ceil\(N / TILE\), ceil\(M / TILE\)"))
    press(page, "kernel")
    expect(page.locator(".kw-input")).to_have_value(TILED)

    press(page, "Compare")
    expect(title).to_have_text("2 of 2 versions match NumPy")
    press(page, "Tune")
    expect(title).to_have_text(re.compile("fastest, at"))
    expect(page.locator(".kw-live .kw-verdict")).to_contain_text("· 12 candidates: 12 ")
    press(page, "tiled TILE=8")
    expect(title).to_have_text("✓ Matches NumPy")
    expect(call).to_contain_text("product<<<(4, 7), (8, 8)>>>")

    page.locator(".kw-input").fill(TILED.replace("k < TILE;", "k < TILE - 1;"))
    press(page, "Run")
    expect(title).to_have_text("✗ Wrong results")
    body = page.locator(".kw-live .kw-body")
    body.locator(".kw-clickable").click()
    expect(body.locator(".kw-finding")).to_have_text(re.compile(r"C\[\d+, \d+\] never used A\["))
    expect(body.locator(".kw-likeliest")).to_contain_text("k < TILE - 1")
    body.get_by_text("Step to the write of").click()
    expect(body.locator(".kw-lit")).to_contain_text("C[row * N + col] = sum")
    body.get_by_label("Step back").click()
    expect(body.locator(".kw-lit")).to_contain_text("for (int t = 0;")
    page.keyboard.press("Enter")
    expect(body.locator(".kw-lit")).to_contain_text("__syncthreads")
    body.locator(".kw-pane").get_by_text("k < TILE - 1").click()
    expect(body.locator(".kw-lit")).to_contain_text("k < TILE - 1")
    rounds = body.get_by_label(re.compile("^loop on line")).last
    rounds.fill("6")
    rounds.press("Enter")
    expect(body.locator(".kw-access").first).to_have_text(re.compile(r"reads a\[\d\]\[6\]"))
    expect(body.locator(".kw-array")).to_have_count(2)


def test_a_launch_and_a_header_of_the_catalogue_are_edited_in_their_tabs(page):
    title, editor = page.locator(".kw-live .kw-title"), page.locator(".kw-input")
    field(page, "preset").select_option(label="16 × 13 → 50: a small layer")
    field(page, "variant").select_option(label="packed (faulty)")
    press(page, "common/pack.cuh")
    expect(editor).to_have_value(re.compile("struct"))
    editor.fill("#error from my header")
    press(page, "Run")
    expect(page.locator(".kw-live .kw-verdict")).to_contain_text("from my header")

    field(page, "variant").select_option(label="naive")
    press(page, "launch")
    expect(editor).to_have_value(re.compile("block = 256"))
    editor.fill("block = 64\ngrid = 1")
    press(page, "Run")
    expect(title).to_have_text("✗ Wrong results")
    expect(page.locator(".kw-live .kw-call")).to_have_text("linear<<<1, 64>>>")
