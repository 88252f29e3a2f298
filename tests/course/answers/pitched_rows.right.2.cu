// Works out the whole address in bytes, in loops that suit any grid.
__global__ void unpitch(const float* from, float* to, int height, int width, size_t pitch) {
  for (int r = blockIdx.y * blockDim.y + threadIdx.y; r < height; r += gridDim.y * blockDim.y)
    for (int c = blockIdx.x * blockDim.x + threadIdx.x; c < width; c += gridDim.x * blockDim.x)
      to[r * width + c] = *(const float*)((const char*)from + r * pitch + c * sizeof(float));
}
