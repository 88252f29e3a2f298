// Stands in for the driver's header, which is all host code but for the types that it brings along.
#pragma once
#include <stdint.h>

using CUdeviceptr = unsigned long long;
using CUtexObject = unsigned long long;
using CUsurfObject = unsigned long long;
