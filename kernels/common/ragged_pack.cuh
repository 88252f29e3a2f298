// Packs from rows of any length: one instruction where the pack is whole and aligned,
// and an element at a time where it is not.
#pragma once
#include "common/array_element.cuh"
#include "common/pack.cuh"

__device__ inline bool is_whole_pack(const ArrayElement* row, int first, int length) {
  bool aligned = reinterpret_cast<size_t>(row + first) % sizeof(Pack) == 0;
  return aligned && first + PACK_SIZE <= length;
}

// Zeros stand in for whatever lies past the row's end.
__device__ inline Pack load_pack(const ArrayElement* row, int first, int length) {
  if (is_whole_pack(row, first, length))
    return *reinterpret_cast<const Pack*>(row + first);
  Pack pack = {};
  for (int i = 0; i < PACK_SIZE; ++i)
    if (first + i < length) pack.values[i] = row[first + i];
  return pack;
}

__device__ inline void store_pack(ArrayElement* row, int first, int length, Pack pack) {
  if (is_whole_pack(row, first, length))
    *reinterpret_cast<Pack*>(row + first) = pack;
  else
    for (int i = 0; i < PACK_SIZE; ++i)
      if (first + i < length) row[first + i] = pack.values[i];
}

// How many elements of a row lie before its first pack boundary.
__device__ inline int head_of(const ArrayElement* row, int length) {
  return min(length, int(-reinterpret_cast<size_t>(row) / sizeof(ArrayElement) % PACK_SIZE));
}
