// What the arrays of the shared tiles and packs hold: floatX in a source that has included
// common/float_x.cuh, and float in any other, which may then have a floatX of its own.
#pragma once

#ifdef HAS_FLOAT_X
using ArrayElement = floatX;
#else
#define ARRAY_ELEMENT_IS_FLOAT
using ArrayElement = float;
#endif
