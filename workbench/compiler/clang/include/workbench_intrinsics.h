// What NVIDIA's headers leave to the compiler, written with clang's built-ins or in PTX.
#pragma once

using __u64 = unsigned long long;

#define __WORKBENCH_SPACE(Space, space, word, number)                                                      \
  __device__ unsigned __nv_is##Space##_impl(const void* p) { return __nvvm_isspacep_##word(p); }           \
  __device__ size_t __nv_cvta_generic_to_##space##_impl(const void* p) {                                   \
    return (size_t)(const __attribute__((address_space(number))) void*)p;                                  \
  }                                                                                                        \
  __device__ void* __nv_cvta_##space##_to_generic_impl(size_t offset) {                                    \
    return (void*)(__attribute__((address_space(number))) void*)offset;                                    \
  }

// An atomic of the whole card is left to clang, which can then tell shared memory from global.
#define __WORKBENCH_SCOPED(name, T, constraint, instruction)                                               \
  __WORKBENCH_IN_SCOPE(name##_block, T, constraint, "atom.cta." instruction)                               \
  __WORKBENCH_IN_SCOPE(name##_system, T, constraint, "atom.sys." instruction)
#define __WORKBENCH_IN_SCOPE(name, T, constraint, instruction)                                             \
  __device__ T name(T* p, T value) {                                                                       \
    asm volatile(instruction " %0, [%1], %0;" : "+" constraint(value) : "l"(p) : "memory");                \
    return value;                                                                                          \
  }
#define __WORKBENCH_ATOMIC(name, T, constraint, builtin, instruction)                                      \
  __device__ T name(T* p, T value) { return builtin(p, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE); }  \
  __WORKBENCH_SCOPED(name, T, constraint, instruction)
#define __WORKBENCH_SWAP_IN_SCOPE(name, T, constraint, instruction)                                        \
  __device__ T name(T* p, T expected, T value) {                                                           \
    asm volatile(instruction " %0, [%1], %2, %0;" : "+" constraint(value) : "l"(p), constraint(expected) : "memory"); \
    return value;                                                                                          \
  }
#define __WORKBENCH_SWAP(name, T, constraint, bits)                                                        \
  __WORKBENCH_SWAP_IN_SCOPE(name, T, constraint, "atom.cas.b" bits)                                        \
  __WORKBENCH_SWAP_IN_SCOPE(name##_block, T, constraint, "atom.cta.cas.b" bits)                            \
  __WORKBENCH_SWAP_IN_SCOPE(name##_system, T, constraint, "atom.sys.cas.b" bits)
#define __WORKBENCH_ORDERED(stem, T, constraint, type)                                                     \
  __WORKBENCH_ATOMIC(stem##Min, T, constraint, __scoped_atomic_fetch_min, "min." type)                     \
  __WORKBENCH_ATOMIC(stem##Max, T, constraint, __scoped_atomic_fetch_max, "max." type)
#define __WORKBENCH_BITWISE(stem, T, constraint, bits)                                                     \
  __WORKBENCH_ATOMIC(stem##And, T, constraint, __scoped_atomic_fetch_and, "and.b" bits)                    \
  __WORKBENCH_ATOMIC(stem##Or, T, constraint, __scoped_atomic_fetch_or, "or.b" bits)                       \
  __WORKBENCH_ATOMIC(stem##Xor, T, constraint, __scoped_atomic_fetch_xor, "xor.b" bits)
#define __WORKBENCH_INTEGER(stem, T, constraint, sign, bits)                                               \
  __WORKBENCH_ATOMIC(stem##Add, T, constraint, __scoped_atomic_fetch_add, "add.u" bits)                    \
  __WORKBENCH_ATOMIC(stem##Exch, T, constraint, __scoped_atomic_exchange_n, "exch.b" bits)                 \
  __WORKBENCH_SWAP(stem##CAS, T, constraint, bits)                                                         \
  __WORKBENCH_ORDERED(stem, T, constraint, sign bits)                                                      \
  __WORKBENCH_BITWISE(stem, T, constraint, bits)

#define __WORKBENCH_REDUCE(operation, sign, T, builtin) \
  __device__ T __reduce_##operation##_sync_##sign##_impl(unsigned mask, T value) { return builtin(value, mask); }
#define __WORKBENCH_COPY(bytes, cache)                                                                     \
  __device__ void __nv_memcpy_async_shared_global_##bytes##_impl(void* to, const void* from, unsigned given) { \
    asm volatile("cp.async." cache ".shared.global [%0], [%1], " #bytes ", %2;"                            \
                 :: "r"(__nvvm_get_smem_pointer(to)), "l"(__nv_cvta_generic_to_global_impl(from)), "r"(given) \
                 : "memory");                                                                              \
  }

extern "C" {

__device__ void __trap() { __builtin_trap(); }
__device__ void __brkpt() { asm volatile("brkpt;"); }
__device__ long long clock64() { return __nvvm_read_ptx_sreg_clock64(); }

__device__ void __threadfence_block() { __nvvm_membar_cta(); }
__device__ void __threadfence() { __nvvm_membar_gl(); }
__device__ void __threadfence_system() { __nvvm_membar_sys(); }
__device__ void __syncthreads() { __nvvm_bar_sync(0); }
__device__ int __syncthreads_count(int predicate) { return __nvvm_bar0_popc(predicate); }
__device__ int __syncthreads_and(int predicate) { return __nvvm_bar0_and(predicate); }
__device__ int __syncthreads_or(int predicate) { return __nvvm_bar0_or(predicate); }

__WORKBENCH_SPACE(Global, global, global, 1)
__WORKBENCH_SPACE(Shared, shared, shared, 3)
__WORKBENCH_SPACE(Constant, constant, const, 4)
__WORKBENCH_SPACE(Local, local, local, 5)
__device__ unsigned __nvvm_get_smem_pointer(void* p) { return __nv_cvta_generic_to_shared_impl(p); }

__device__ unsigned short __nv_bswap16_impl(unsigned short x) { return __builtin_bswap16(x); }
__device__ unsigned __nv_bswap32_impl(unsigned x) { return __builtin_bswap32(x); }
__device__ __u64 __nv_bswap64_impl(__u64 x) { return __builtin_bswap64(x); }

__WORKBENCH_INTEGER(__iAtomic, int, "r", "s", "32")
__WORKBENCH_INTEGER(__uAtomic, unsigned, "r", "u", "32")
__WORKBENCH_INTEGER(__ullAtomic, __u64, "l", "u", "64")
__WORKBENCH_ORDERED(__illAtomic, long long, "l", "s64")
__WORKBENCH_BITWISE(__llAtomic, long long, "l", "64")
__WORKBENCH_ATOMIC(__fAtomicAdd, float, "f", __scoped_atomic_fetch_add, "add.f32")
__WORKBENCH_ATOMIC(__dAtomicAdd, double, "d", __scoped_atomic_fetch_add, "add.f64")
__WORKBENCH_ATOMIC(__uAtomicInc, unsigned, "r", __scoped_atomic_fetch_uinc, "inc.u32")
__WORKBENCH_ATOMIC(__uAtomicDec, unsigned, "r", __scoped_atomic_fetch_udec, "dec.u32")
__WORKBENCH_SCOPED(__fAtomicExch, float, "f", "exch.b32")
__device__ float __fAtomicExch(float* p, float value) {
  return __builtin_bit_cast(float, __uAtomicExch((unsigned*)p, __builtin_bit_cast(unsigned, value)));
}

#if __CUDA_ARCH__ >= 700
__WORKBENCH_SWAP_IN_SCOPE(__usAtomicCAS, unsigned short, "h", "atom.cas.b16")
__device__ unsigned __match32_any_sync(unsigned mask, unsigned x) { return __nvvm_match_any_sync_i32(mask, x); }
__device__ unsigned __match64_any_sync(unsigned mask, __u64 x) { return __nvvm_match_any_sync_i64(mask, x); }
__device__ unsigned __match32_all_sync(unsigned mask, unsigned x, int* all) {
  return __nvvm_match_all_sync_i32p(mask, x, all);
}
__device__ unsigned __match64_all_sync(unsigned mask, __u64 x, int* all) {
  return __nvvm_match_all_sync_i64p(mask, x, all);
}
#endif

#if __CUDA_ARCH__ >= 800
__WORKBENCH_REDUCE(add, signed, int, __nvvm_redux_sync_add)
__WORKBENCH_REDUCE(min, signed, int, __nvvm_redux_sync_min)
__WORKBENCH_REDUCE(max, signed, int, __nvvm_redux_sync_max)
__WORKBENCH_REDUCE(add, unsigned, unsigned, __nvvm_redux_sync_add)
__WORKBENCH_REDUCE(min, unsigned, unsigned, __nvvm_redux_sync_umin)
__WORKBENCH_REDUCE(max, unsigned, unsigned, __nvvm_redux_sync_umax)
__WORKBENCH_REDUCE(and, unsigned, unsigned, __nvvm_redux_sync_and)
__WORKBENCH_REDUCE(or, unsigned, unsigned, __nvvm_redux_sync_or)
__WORKBENCH_REDUCE(xor, unsigned, unsigned, __nvvm_redux_sync_xor)
__WORKBENCH_COPY(4, "ca")
__WORKBENCH_COPY(8, "ca")
__WORKBENCH_COPY(16, "cg")
__device__ void* __nv_associate_access_property_impl(const void* p, __u64) { return (void*)p; }  // only a hint
#endif

// Those that libdevice has under another name or with other types.
__device__ int __nv_isfinited(double), __nv_isinfd(double), __nv_isnand(double), __nv_signbitd(double);
__host__ __device__ int __finite(double x) { return __nv_isfinited(x); }
__host__ __device__ int __isinf(double x) { return __nv_isinfd(x); }
__host__ __device__ int __isnan(double x) { return __nv_isnand(x); }
__host__ __device__ int __signbit(double x) { return __nv_signbitd(x); }
__host__ __device__ long labs(long x) { return llabs(x); }
__host__ __device__ long lrint(double x) { return llrint(x); }
__host__ __device__ long lrintf(float x) { return llrintf(x); }
__host__ __device__ long lround(double x) { return llround(x); }
__host__ __device__ long lroundf(float x) { return llroundf(x); }
__host__ __device__ double scalbln(double x, long n) { return scalbn(x, llmax(-65536, llmin(n, 65536))); }
__host__ __device__ float scalblnf(float x, long n) { return scalbnf(x, llmax(-65536, llmin(n, 65536))); }
__device__ double fdivide(double x, double y) { return x / y; }
__device__ float fdividef(float x, float y) { return x / y; }

}  // extern "C"

__device__ void* memcpy(void* to, const void* from, size_t n) { return __builtin_memcpy(to, from, n); }
__device__ void* memset(void* to, int value, size_t n) { return __builtin_memset(to, value, n); }
__device__ clock_t clock() { return __nvvm_read_ptx_sreg_clock64(); }

#define __nvvm_shfl_idx_sync __workbench_shfl_idx
#define __nvvm_shfl_up_sync __workbench_shfl_up
#define __nvvm_shfl_down_sync __workbench_shfl_down
#define __nvvm_shfl_bfly_sync __workbench_shfl_bfly
#define __WORKBENCH_SHUFFLE(mode)                                                                          \
  __device__ unsigned __workbench_shfl_##mode(unsigned mask, unsigned value, unsigned lane, unsigned clamp) { \
    return __nvvm_shfl_sync_##mode##_i32(mask, value, lane, clamp);                                        \
  }
__WORKBENCH_SHUFFLE(idx) __WORKBENCH_SHUFFLE(up) __WORKBENCH_SHUFFLE(down) __WORKBENCH_SHUFFLE(bfly)

// NVIDIA's headers declare these with other types than clang's built-ins of the same names.
#define __WORKBENCH_VOTE(mode, T) \
  __device__ T __workbench_vote_##mode(unsigned mask, int predicate) { return __nvvm_vote_##mode##_sync(mask, predicate); }
__WORKBENCH_VOTE(all, int) __WORKBENCH_VOTE(any, int) __WORKBENCH_VOTE(uni, int) __WORKBENCH_VOTE(ballot, unsigned)
#define __nvvm_vote_all_sync __workbench_vote_all
#define __nvvm_vote_any_sync __workbench_vote_any
#define __nvvm_vote_uni_sync __workbench_vote_uni
#define __nvvm_vote_ballot_sync __workbench_vote_ballot

__device__ void* operator new(size_t n) { return malloc(n); }
__device__ void* operator new[](size_t n) { return malloc(n); }
__device__ void operator delete(void* p) noexcept { free(p); }
__device__ void operator delete[](void* p) noexcept { free(p); }
__device__ void operator delete(void* p, size_t) noexcept { free(p); }
__device__ void operator delete[](void* p, size_t) noexcept { free(p); }
