// Stands in for the driver's header, which is all host code but for the types that it brings along.
#pragma once
#include <stdint.h>

using CUdeviceptr = unsigned long long;
using CUtexObject = unsigned long long;
using CUsurfObject = unsigned long long;
using cuuint32_t = uint32_t;
using cuuint64_t = uint64_t;

struct alignas(128) CUtensorMap_st {
  cuuint64_t opaque[16];
};
typedef CUtensorMap_st CUtensorMap;
