import numpy as np
import workbench as wb

network = wb.Sequential(wb.Linear(785, 168, "dispatch_buggy"), wb.ReLU(), wb.Linear(168, 10))
result = network.forward(np.ones((2, 785)))
assert (result.layer, result.findings[0].kind) == (0, "misaligned")

wb.Linear(785, 6000, "padded_rows", pack_size=8, input_grad="tune", weight_grad={"variant": "tiled", "tile": 32})

x, labels = wb.dataset("xor")
xor = wb.Sequential(wb.Conv2d(2, 2, 1), wb.Sigmoid(), wb.Conv2d(2, 2, 1), wb.Sigmoid(), wb.Softmax())
assert len(xor.train(x, labels, steps=5, rate=8).losses) == 5
