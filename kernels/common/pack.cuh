// PACK_SIZE neighbouring floats that move in one instruction.
#pragma once

// The alignment is a promise: it lets the compiler use one wide load, and the card then
// faults on any address that is not a multiple of the load's width. The widest load is 16
// bytes on cards up to the H100, so PACK_SIZE 8 becomes two 16-byte loads: it needs no more
// alignment than 4 does, but reads twice as far.
struct alignas(sizeof(float) * PACK_SIZE) Pack {
  float values[PACK_SIZE];
};
