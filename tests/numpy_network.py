"""Networks in float64 NumPy, written apart from the catalogue's references so that each checks the other."""

import numpy as np

import workbench as wb


def _linear(layer, weights, x):
    flat = x.reshape(len(x), -1)

    def back(dy):
        return (dy @ weights["w"]).reshape(x.shape), {"w": dy.T @ flat, "b": dy.sum(0)}

    return flat @ weights["w"].T + weights["b"], back


def _conv(layer, weights, x):
    size, stride, pad = (layer._sizes[name] for name in ("size", "stride", "pad"))
    w, padded = weights["w"], np.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    rows, cols = ((side - size) // stride + 1 for side in padded.shape[2:])
    taps = {
        (i, j): np.s_[:, :, i : i + rows * stride : stride, j : j + cols * stride : stride]
        for i, j in np.ndindex(size, size)
    }

    def back(dy):
        dx, dw = np.zeros_like(padded), np.zeros_like(w)
        for (i, j), tap in taps.items():
            dx[tap] += np.einsum("nfrc,fk->nkrc", dy, w[:, :, i, j])
            dw[:, :, i, j] = np.einsum("nfrc,nkrc->fk", dy, padded[tap])
        return dx[:, :, pad : pad + x.shape[2], pad : pad + x.shape[3]], {"w": dw, "b": dy.sum((0, 2, 3))}

    y = sum(np.einsum("nkrc,fk->nfrc", padded[tap], w[:, :, i, j]) for (i, j), tap in taps.items())
    return y + weights["b"][:, None, None], back


def _softmax(layer, weights, x):
    axes = tuple(range(1, x.ndim))
    y = np.exp(x - x.max(axes, keepdims=True))
    y /= y.sum(axes, keepdims=True)
    return y, lambda dy: (y * (dy - (dy * y).sum(axes, keepdims=True)), {})


def _pointwise(function, slope):
    return lambda layer, weights, x: (function(x), lambda dy: (dy * slope(x), {}))


KINDS = {
    wb.Linear: _linear,
    wb.Conv2d: _conv,
    wb.Softmax: _softmax,
    wb.ReLU: _pointwise(lambda x: x * (x > 0), lambda x: x > 0),
    wb.LeakyReLU: _pointwise(lambda x: np.where(x > 0, x, x / 100), lambda x: np.where(x > 0, 1, 0.01)),
    wb.Sigmoid: _pointwise(lambda x: (1 + np.tanh(x / 2)) / 2, lambda x: np.cosh(x / 2) ** -2 / 4),
    wb.Tanh: _pointwise(np.tanh, lambda x: np.cosh(x) ** -2),
}


class NumpyNetwork:
    def __init__(self, network):
        self.layers = network.layers
        self.weights = [{name: array.astype(np.float64) for name, array in each.items()} for each in network.weights]

    def forward(self, x):
        self._backs = []
        for layer, weights in zip(self.layers, self.weights, strict=True):
            x, back = KINDS[type(layer)](layer, weights, x)
            self._backs.append(back)
        return x

    def step(self, x, target, rate, loss="cross_entropy"):
        """With cross-entropy the last layer must be a softmax, which this differentiates like any other."""
        y = self.forward(x)
        target = target.reshape(y.shape)
        if loss == "cross_entropy":
            value, dy = -(target * np.log(y)).sum() / len(y), -target / y / len(y)
        else:
            value, dy = ((y - target) ** 2).mean(), 2 * (y - target) / y.size
        for weights, back in reversed(list(zip(self.weights, self._backs, strict=True))):
            dy, gradients = back(dy)
            for name, gradient in gradients.items():
                weights[name] -= rate * gradient
        return value
