// Hopper's instructions, one to a function.
#pragma once
#include <stdint.h>

__device__ inline unsigned at(const void* pointer) { return __cvta_generic_to_shared(pointer); }

__device__ inline void set_up(uint64_t& barrier, int arrivals) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" :: "r"(at(&barrier)), "r"(arrivals) : "memory");
}
__device__ inline void proxy_fence() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
__device__ inline void arrive(uint64_t& barrier) {
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" :: "r"(at(&barrier)) : "memory");
}
__device__ inline void expect(uint64_t& barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" :: "r"(at(&barrier)), "r"(bytes) : "memory");
}
__device__ inline void wait_for(uint64_t& barrier, int parity) {
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }"
               :: "r"(at(&barrier)), "r"(parity) : "memory");
}

__device__ inline void bulk_load(void* to, const void* from, int bytes, uint64_t& barrier) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
               :: "r"(at(to)), "l"(from), "r"(bytes), "r"(at(&barrier)) : "memory");
}
__device__ inline void multicast(void* to, const void* from, int bytes, uint64_t& barrier, uint16_t blocks) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
               "[%0], [%1], %2, [%3], %4;"
               :: "r"(at(to)), "l"(from), "r"(bytes), "r"(at(&barrier)), "h"(blocks) : "memory");
}
__device__ inline void bulk_store(void* to, const void* from, int bytes) {
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
               :: "l"(to), "r"(at(from)), "r"(bytes) : "memory");
}
__device__ inline void await_stores() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
}

__device__ inline unsigned rank() {
  unsigned found;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(found));
  return found;
}
__device__ inline void sync_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }
template <class T>
__device__ T* of_block(T* own, unsigned block) {
  T* theirs;
  asm("mapa.u64 %0, %1, %2;" : "=l"(theirs) : "l"(own), "r"(block));
  return theirs;
}

__device__ inline uint64_t descriptor(const void* tile, uint64_t leading, uint64_t stride, uint64_t swizzle = 0) {
  return at(tile) % (1 << 18) / 16 | leading / 16 << 16 | stride / 16 << 32 | swizzle << 62;
}
__device__ inline void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
template <int N>
__device__ void wgmma_wait(float (&sums)[N]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
#pragma unroll
  for (float& each : sums) asm volatile("" : "+f"(each));
}
// 64 x 8 by 8 x 8, in TF32.
__device__ inline void wgmma(float (&d)[4], uint64_t a, uint64_t b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {%0, %1, %2, %3}, %4, %5, 1, 1, 1;"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "l"(a), "l"(b) : "memory");
}
// Where a thread's sum belongs, in a result with so many columns.
__device__ inline int place_of(int sum, int columns) {
  int lane = threadIdx.x % 32;
  return (threadIdx.x % 128 / 32 * 16 + sum % 4 / 2 * 8 + lane / 4) * columns + sum / 4 * 8 + lane % 4 * 2 + sum % 2;
}

// The whole block copies bytes to shared memory, for the tensor cores or the copy engine.
template <class T, int N>
__device__ void stage(T (&tile)[N], const T* from) {
  for (int i = threadIdx.x; i < N; i += blockDim.x) tile[i] = from[i];
  proxy_fence();
  __syncthreads();
}
template <class T, int N>
__device__ void dump(T* to, const T (&values)[N]) {
  for (int i = 0; i < N; ++i) to[N * threadIdx.x + i] = values[i];
}
__device__ inline int has_ended(uint64_t& barrier, int parity) {
  int ended;
  asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
               : "=r"(ended) : "r"(at(&barrier)), "r"(parity) : "memory");
  return ended;
}
#define LOAD_BOX(axes) "cp.async.bulk.tensor." #axes "d.shared::cluster.global.mbarrier::complete_tx::bytes"
#define WGMMA(shape) "wgmma.mma_async.sync.aligned." shape " {%0, %1, %2, %3, %4, %5, %6, %7}, "
#define SUMS(as, d) as(d[0]), as(d[1]), as(d[2]), as(d[3]), as(d[4]), as(d[5]), as(d[6]), as(d[7])
#define AND_WAIT "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
