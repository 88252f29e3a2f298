// Real calls that take and return structs and narrow types.
struct Box { int low[3], high[3]; };
struct Summary { double volume; short longest; bool empty; };

__device__ __noinline__ Box overlap(Box a, const Box& b) {
  for (int d = 0; d < 3; ++d) a.low[d] = max(a.low[d], b.low[d]), a.high[d] = min(a.high[d], b.high[d]);
  return a;
}

__device__ __noinline__ Summary summarise(Box box, signed char margin, float scale) {
  Summary summary{scale, -100, false};
  for (int d = 0; d < 3; ++d) {
    int side = box.high[d] - box.low[d] + margin;
    summary.volume *= side;
    summary.longest = max(summary.longest, side);
    summary.empty |= side <= 0;
  }
  return summary;
}

__global__ void boxes(const Box* in, double* volumes, int* sides) {
  int t = threadIdx.x;
  Summary summary = summarise(t % 3 ? overlap(in[t], in[t ^ 1]) : in[t], t - 9, 0.5f);
  volumes[t] = summary.volume;
  sides[t] = summary.empty ? -summary.longest : summary.longest;
}
