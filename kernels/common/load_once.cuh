// A load of what nobody will read again. Its line is marked as the first to leave L2, so a
// stream of them pushes out little else, and least of all results that must be written back.
#pragma once

template <class Values>
__device__ Values load_once(const Values* from) {
  constexpr int WORDS = (sizeof(Values) + 3) / 4;
  static_assert(WORDS == 1 || (WORDS == 2 ? alignof(Values) >= 8 : alignof(Values) >= 16),
                "load_once takes up to 4 bytes, 8 with alignas(8), or more with alignas(16)");
  unsigned words[WORDS];
  if constexpr (WORDS < 2) return *from;
  if constexpr (WORDS == 2)
    asm("ld.global.cs.v2.u32 {%0, %1}, [%2];" : "=r"(words[0]), "=r"(words[1]) : "l"(from));
  if constexpr (WORDS > 2)
#pragma unroll
    for (int i = 0; i < WORDS; i += 4)
      asm("ld.global.cs"
#if __CUDA_ARCH__ >= 800  // not 750, since older cards, which lack it, compile as that
          ".L2::128B"  // the whole line comes at once, for a warp that asks for half of it
#endif
          ".v4.u32 {%0, %1, %2, %3}, [%4];"
          : "=r"(words[i]), "=r"(words[i + 1]), "=r"(words[i + 2]), "=r"(words[i + 3])
          : "l"(reinterpret_cast<const unsigned*>(from) + i));
  Values values;
  memcpy(&values, words, sizeof values);
  return values;
}
