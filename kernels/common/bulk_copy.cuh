// mbarrier.cuh under the first release's names, for sources that use those.
#pragma once
#include "common/mbarrier.cuh"

struct Landing : Mbarrier {
  __device__ void prepare() { init(1); }
};
