// Stages of shared memory that go round between the threads that fill them and the warps
// that use them. Turns are counted from zero, and turn t has stage t % STAGES.
#pragma once
#include "common/mbarrier.cuh"

template <int STAGES>
struct Pipeline {
  Mbarrier full[STAGES], empty[STAGES];

  // A barrier of the whole block must follow.
  __device__ void init(int fillers, int using_warps) {
    if (int s = threadIdx.x; s < STAGES) full[s].init(fillers), empty[s].init(using_warps);
  }

  // Waits until the stage is free, and gives the barrier that will say when it is full.
  __device__ Mbarrier& to_fill(unsigned turn) {
    if (turn >= STAGES) empty[turn % STAGES].wait(turn / STAGES - 1);
    return full[turn % STAGES];
  }

  __device__ void await(unsigned turn) { full[turn % STAGES].wait(turn / STAGES); }

  // After a wait for the products that read the stage, so that one lane speaks for its warp.
  __device__ void release(unsigned turn) {
    if (threadIdx.x % 32 == 0) empty[turn % STAGES].arrive();
  }
};

// A block's warpgroups start with as many registers each. One that only fills stages can
// give most of its own to the others.
template <int REGISTERS>
__device__ void lower_registers_to() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" :: "n"(REGISTERS));
}
template <int REGISTERS>
__device__ void raise_registers_to() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" :: "n"(REGISTERS));
}

// Two warpgroups can take the tensor cores in turn, so that one's other work hides behind
// the other's products.
__device__ inline void wait_for_turn(int group) {
  asm volatile("bar.sync %0, 256;" :: "r"(1 + group) : "memory");
}
__device__ inline void give_turn_to(int group) {
  asm volatile("bar.arrive %0, 256;" :: "r"(1 + group) : "memory");
}
