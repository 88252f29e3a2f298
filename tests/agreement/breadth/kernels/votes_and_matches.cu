// Votes, matches and warp reductions, over whole warps and over the lanes that share a key.
__global__ void poll(const int* x, unsigned* out) {
  constexpr unsigned ALL = 0xffffffff;
  int t = threadIdx.x, value = x[t], agreed;
  out += 13 * t;
  out[0] = (bool)__all_sync(ALL, t < 40) | (bool)__any_sync(ALL, t == 50) << 1 | (bool)__uni_sync(ALL, t > 45) << 2;
  unsigned peers = __match_any_sync(ALL, value & 3);
  out[1] = peers;
  out[2] = __match_any_sync(ALL, (long long)(value & 1) << 40 | t % 2);
  out[3] = __match_all_sync(ALL, t / 40, &agreed);
  out[4] = agreed;
  out[5] = __reduce_add_sync(ALL, value);
  out[6] = __reduce_min_sync(ALL, value);
  out[7] = __reduce_max_sync(ALL, (unsigned)value);
  out[8] = __reduce_xor_sync(ALL, value);
  out[9] = __reduce_and_sync(peers, value);
  out[10] = __reduce_or_sync(peers, 1u << t % 32);
  out[11] = __reduce_max_sync(peers, value);
  out[12] = __ballot_sync(peers, value < 0);
}
