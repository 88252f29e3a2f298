// Structs with mixed fields and bit-fields, copied by assignment, memcpy and memset.
struct Record {
  long long key;
  int score;
  short age;
  unsigned char kind : 3, level : 5;
  signed char delta;
};

__global__ void records(const Record* in, Record* out, unsigned char* packed, int length) {
  __shared__ Record staged[32];
  int t = threadIdx.x;
  staged[t] = in[t];
  __syncthreads();
  Record record = staged[31 - t];
  record.key ^= record.delta;
  record.score = record.age * record.kind;
  record.level += 9;
  out[t] = record;
  memset(packed + 19 * t, t, 19);
  memcpy(packed + 19 * t + 1, &record, (t + length) % 17);
}
