__global__ void k(const float4* at, float* force, int n) {
  float4 own = at[blockIdx.x * blockDim.x + threadIdx.x];
  float sum = 0;
  for (int j = 0; j < n; ++j) {
    float4 other = at[j];
    float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z, d = x * x + y * y + z * z + 0.01f;
    float inverse = INVERSE;
    sum += x * other.w * inverse * inverse * inverse;
  }
  force[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}
