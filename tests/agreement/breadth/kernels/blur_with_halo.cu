// A 3 x 3 blur of a ragged byte image, through a shared tile with a clamped halo.
__global__ void blur(const unsigned char* image, unsigned char* out, int width, int height) {
  __shared__ unsigned char tile[10][18];
  int left = blockIdx.x * 16, top = blockIdx.y * 8;
  for (int i = threadIdx.y * 16 + threadIdx.x; i < 180; i += 128) {
    int y = min(max(top + i / 18 - 1, 0), height - 1), x = min(max(left + i % 18 - 1, 0), width - 1);
    tile[i / 18][i % 18] = image[y * width + x];
  }
  __syncthreads();
  int x = left + threadIdx.x, y = top + threadIdx.y, sum = 8;
  if (x >= width || y >= height) return;
  for (int dy = 0; dy < 3; ++dy)
    for (int dx = 0; dx < 3; ++dx) sum += tile[threadIdx.y + dy][threadIdx.x + dx] << (dx % 2 + dy % 2);
  out[y * width + x] = sum / 16;
}
