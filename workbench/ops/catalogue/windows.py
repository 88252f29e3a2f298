"""conv2d and its gradients in NumPy: one matrix product per image, over its unfolded windows."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.job import Array


def _unfolded(image: Array, size: int, stride: int, pad: int) -> Array:
    """A row per channel and tap, and a column per output pixel."""
    padded = np.pad(image, ((0, 0), (pad, pad), (pad, pad)))
    windows = sliding_window_view(padded, (size, size), axis=(1, 2))[:, ::stride, ::stride]
    return windows.transpose(0, 3, 4, 1, 2).reshape(len(image) * size * size, -1)


def forward(x: Array, w: Array, size: int, stride: int, pad: int) -> Array:
    return np.stack([w.reshape(len(w), -1) @ _unfolded(image, size, stride, pad) for image in x])


def weight_grad(dy: Array, x: Array, size: int, stride: int, pad: int) -> Array:
    pairs = zip(dy.reshape(*dy.shape[:2], -1), x, strict=True)
    return np.asarray(sum(each @ _unfolded(image, size, stride, pad).T for each, image in pairs))


def input_grad(dy: Array, w: Array, height: int, width: int, size: int, stride: int, pad: int) -> Array:
    batch, _, rows, cols = dy.shape
    padded = np.zeros((batch, w.shape[1], height + 2 * pad, width + 2 * pad), dy.dtype)
    for image, gradient in zip(padded, dy, strict=True):
        columns = np.tensordot(w, gradient, (0, 0))
        for i, j in np.ndindex(size, size):
            image[:, i : i + rows * stride : stride, j : j + cols * stride : stride] += columns[:, i, j]
    return padded[:, :, pad : pad + height, pad : pad + width]
