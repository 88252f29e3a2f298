// One thread asks for a whole block of bytes, and Hopper's copy engine brings it to
// shared memory. A barrier there counts the bytes as they land.
#pragma once

struct Mbarrier {
  unsigned long long barrier;

  __device__ unsigned address() { return __cvta_generic_to_shared(&barrier); }

  // A phase ends once there have been so many arrivals, and their bytes have landed.
  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1; fence.proxy.async.shared::cta;"
                 :: "r"(address()), "r"(arrivals) : "memory");
  }

  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" :: "r"(address()) : "memory");
  }

  // Arrives, and says how many bytes the phase must wait for.
  __device__ void expect(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;"
                 :: "r"(address()), "r"(bytes) : "memory");
  }

  // Arrives, and starts a copy.
  template <class Block>
  __device__ void request(Block& to, const Block& from) {
    unsigned target = __cvta_generic_to_shared(&to);
    expect(sizeof(Block));
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%1], [%2], %3, [%0];"
                 :: "r"(address()), "r"(target), "l"(&from), "n"(sizeof(Block)) : "memory");
  }

  // For the phase of this number, counted from zero.
  __device__ void wait(int phase) {
    for (int landed = 0; !landed;)
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2;\n"
                   "selp.b32 %0, 1, 0, p; }"
                   : "=r"(landed) : "r"(address()), "r"(phase % 2) : "memory");
  }
};
