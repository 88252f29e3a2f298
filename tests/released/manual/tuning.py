import workbench as wb

sizes = {"batch": 3, "inputs": 21, "outputs": 40}
tuning = wb.tune("linear", ["tiled", "packed"], pack_size=[1, 4], **sizes)
assert tuning.rows[-1]["verdict"] == "crashed"
assert wb.run("linear", **tuning.best, **sizes).ok
