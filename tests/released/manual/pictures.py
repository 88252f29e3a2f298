import workbench as wb

run = wb.run("transpose", "shared_tile", rows=64, cols=64)
figure = wb.plots.banks(run, warp=1)  # figure.savefig("banks.svg")
