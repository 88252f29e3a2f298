// A float maximum and a modular product, each built from a compare-and-swap loop.
template <class Word, class Change> __device__ void apply(Word* cell, Change change) {
  Word seen = 0, expected;
  do {
    expected = seen;
    seen = atomicCAS(cell, expected, change(expected));
  } while (seen != expected);
}

__global__ void extremes(const float* x, float* largest, unsigned long long* product) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  apply((int*)&largest[i % 3], [&](int old) { return __float_as_int(fmaxf(__int_as_float(old), x[i])); });
  apply(product, [&](unsigned long long old) { return old * (i + 2) % 1000000000039ull; });
}
