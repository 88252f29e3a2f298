// A copy, as an assignment of one tensor to another makes it.

template <class Element>
__global__ void copy(const Element* from, Element* to, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) to[i] = from[i];
}
