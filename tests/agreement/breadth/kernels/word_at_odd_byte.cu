// A 32-bit field is stored just after a one-byte tag.
__global__ void pack(const int* x, unsigned char* packets) {
  unsigned char* packet = packets + 8 * threadIdx.x;
  packet[0] = 1;
  *(int*)(packet + 1) = x[threadIdx.x];  // fault
}
