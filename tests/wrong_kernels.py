"""Kernels with one in-bounds mistake each. The faulty line is the one that `mistake` changes."""

from dataclasses import dataclass

import numpy as np

import workbench as wb

MATMUL = """__global__ void matmul(const float* a, const float* b, float* c, int n) {
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  if (row < n && col < n) {
    float sum = 0;
    for (int k = 0; k < n; k++) {
      float left = a[row * n + k];
      float right = b[k * n + col];
      sum += left * right;
    }
    c[row * n + col] = sum;
  }
}
"""
TILED = """#define T 8
__global__ void tiled(const float* a, const float* b, float* c, int n) {
  __shared__ float as[T][T], bs[T][T];
  int tx = threadIdx.x, ty = threadIdx.y;
  int row = blockIdx.y * T + ty, col = blockIdx.x * T + tx;
  float sum = 0;
  for (int t = 0; t < n; t += T) {
    as[ty][tx] = a[row * n + t + tx];
    bs[ty][tx] = b[(t + ty) * n + col];
    __syncthreads();
    for (int k = 0; k < T; k++)
      sum += as[ty][k] * bs[k][tx];
    __syncthreads();
  }
  c[row * n + col] = sum;
}
"""
CONVOLUTION = """__global__ void convolve(const float* x, const float* w, float* y, int n) {
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n || col >= n) return;
  float sum = 0;
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++) {
      int r = row + i - 1;
      int c = col + j - 1;
      if (r >= 0 && r < n && c >= 0 && c < n)
        sum += x[r * n + c] * w[i * 3 + j];
    }
  y[row * n + col] = sum;
}
"""
REDUCTION = """__global__ void total(const float* x, float* y, int n) {
  __shared__ float warps[32];
  float sum = 0;
  int stride = gridDim.x * blockDim.x;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += stride)
    sum += x[i];
  for (int d = 16; d > 0; d /= 2)
    sum += __shfl_down_sync(0xffffffff, sum, d);
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int w = 1; w < blockDim.x / 32; w++) sum += warps[w];
    atomicAdd(y, sum);
  }
}
"""
SCAN = """__global__ void scan(const float* x, float* y, int n) {
  __shared__ float s[256];
  int i = threadIdx.x;
  s[i] = x[i];
  for (int d = 1; d < n; d *= 2) {
    __syncthreads();
    float v = 0;
    if (i >= d)
      v = s[i - d];
    __syncthreads();
    s[i] += v;
  }
  y[i] = s[i];
}
"""
TRANSPOSE = """#define T 8
__global__ void transpose(const float* x, float* y, int n) {
  __shared__ float tile[T][T + 1];
  int tx = threadIdx.x, ty = threadIdx.y;
  tile[ty][tx] = x[(blockIdx.y * T + ty) * n + blockIdx.x * T + tx];
  __syncthreads();
  int row = blockIdx.x * T + ty;
  int col = blockIdx.y * T + tx;
  if (col < n)
    y[row * n + col] = tile[tx][ty];
}
"""


def convolved(x, w):
    padded = np.pad(x, 1)
    return sum(w[i, j] * padded[i : i + len(x), j : j + len(x)] for i in range(3) for j in range(3))


def launched(source, n=None, seed=0, device="cpu", **options):
    """Launch one of the kernels above, or an edit of it, against its reference."""
    rng, name = np.random.default_rng(seed), source.split("void ")[1].split("(")[0]

    def random(*shape):
        return (rng.uniform(0.5, 1, shape) * rng.choice([-1, 1], shape)).astype(np.float32)

    n = n or {"total": 1000, "scan": 64}.get(name, 16)
    square = {"grid": (-(-n // 8),) * 2, "block": (8, 8)}
    args, reference, launch = {
        "matmul": lambda: ([random(n, n), random(n, n), wb.empty((n, n))], np.matmul, square),
        "tiled": lambda: ([random(n, n), random(n, n), wb.empty((n, n))], np.matmul, square),
        "convolve": lambda: ([random(n, n), random(3, 3), wb.empty((n, n))], convolved, square),
        "transpose": lambda: ([random(n, n), wb.empty((n, n))], lambda x: x.T, square),
        "scan": lambda: ([random(n), wb.empty(n)], lambda x: np.cumsum(x), {"grid": 1, "block": n}),
        "total": lambda: ([random(n), np.zeros(1, "f4")], lambda x: {"y": x.sum()}, {"grid": 3, "block": 128}),
    }[name]()
    return wb.launch(source, args=[*args, n], reference=reference, device=device, **launch | options)


@dataclass(frozen=True)
class Wrong:
    right: str
    piece: str
    mistake: str
    headline: str

    @property
    def source(self):
        return self.right.replace(self.piece, self.mistake)

    @property
    def line(self):
        return self.right[: self.right.index(self.piece)].count("\n") + 1


WRONG = {
    "dropped tail": Wrong(MATMUL, "k < n;", "k < n - 1;", "c[0, 0] never used a[0, 15] or b[15, 0]"),
    "transposed operand": Wrong(MATMUL, "b[k * n + col]", "b[col * n + k]", "c[0, 0] used b[0, :] in place of b[:, 0]"),
    "sum overwritten": Wrong(MATMUL, "sum += left", "sum = left", "c[0, 0] never used a[0, 0:15] or b[0:15, 0]"),
    "tile read crosswise": Wrong(TILED, "bs[k][tx]", "bs[tx][k]", "in place of b[:, 0]"),
    "window off centre": Wrong(CONVOLUTION, "col + j - 1", "col + j", "y[0, 0] also used x[0:2, 2]"),
    "border lost": Wrong(CONVOLUTION, "r >= 0", "r > 0", "y[0, 0] never used x[0, 0:2] or w[1, 1:3]"),
    "filter transposed": Wrong(CONVOLUTION, "w[i * 3 + j]", "w[j * 3 + i]", "used the right inputs, in the wrong way"),
    "shuffle stops early": Wrong(REDUCTION, "d > 0", "d > 1", "y[0] never used x[1:1000:2]"),
    "stride of one block": Wrong(REDUCTION, "gridDim.x * blockDim.x", "blockDim.x", "x[128:1000] more often"),
    "scan skips a neighbour": Wrong(SCAN, "i >= d", "i > d", "y[1] never used x[0]"),
    "scan stops early": Wrong(SCAN, "d < n;", "d < n / 2;", "y[32] never used x[0]"),
    "tile not turned": Wrong(TRANSPOSE, "tile[tx][ty]", "tile[ty][tx]", "y[0, 1] used x[0, 1] in place of x[1, 0]"),
    "guard too tight": Wrong(TRANSPOSE, "col < n", "col < n - 1", "Nobody wrote y[0, 15]"),
}
