// mma.sync on tf32, signed bytes and doubles, with each lane's registers loaded and stored as they are.
__global__ void multiply(const float* floats, const signed char* bytes, const double2* doubles,
                         float4* float_out, int4* int_out, double2* double_out) {
  int lane = threadIdx.x;
  unsigned f[6];
  for (int i = 0; i < 6; ++i) asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(f[i]) : "f"(floats[6 * lane + i]));
  float4 single = {1, 2, 3, (float)lane};
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
               "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+f"(single.x), "+f"(single.y), "+f"(single.z), "+f"(single.w)
               : "r"(f[0]), "r"(f[1]), "r"(f[2]), "r"(f[3]), "r"(f[4]), "r"(f[5]));
  const int* b = (const int*)bytes + 6 * lane;
  int4 whole = {1, 2, 3, lane};
  asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
               "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+r"(whole.x), "+r"(whole.y), "+r"(whole.z), "+r"(whole.w)
               : "r"(b[0]), "r"(b[1]), "r"(b[2]), "r"(b[3]), "r"(b[4]), "r"(b[5]));
  double2 wide = {0.5, (double)lane};
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+d"(wide.x), "+d"(wide.y)
               : "d"(doubles[lane].x), "d"(doubles[lane].y));
  float_out[lane] = single, int_out[lane] = whole, double_out[lane] = wide;
}
