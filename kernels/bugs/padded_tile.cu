// Each thread loads a row's first four floats at once, and the tile is read by columns.

__global__ void turn(const float* x, float* y, int rows) {
  __shared__ __align__(16) float tile[32][33];  // the padding avoids bank conflicts
  int row = threadIdx.x;
  float4 v = reinterpret_cast<const float4*>(x)[row];
  tile[row][0] = v.x, tile[row][1] = v.y, tile[row][2] = v.z, tile[row][3] = v.w;
  __syncthreads();
  for (int col = 0; col < 4; ++col) y[col * rows + row] = tile[rows - 1 - row][col];
}
