// PACK_SIZE neighbouring elements that move in one instruction.
#pragma once
#include "common/array_element.cuh"

// The alignment is a promise: it lets the compiler use one wide load, and the card then
// faults on any address that is not a multiple of the load's width. The widest load is 16
// bytes on cards up to the H100, so 8 floats become two 16-byte loads: they need no more
// alignment than 4 do, but reach twice as far.
struct alignas(sizeof(ArrayElement) * PACK_SIZE) Pack {
  ArrayElement values[PACK_SIZE];
};
