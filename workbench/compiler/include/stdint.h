// Stands in for the host's header.
#pragma once

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
// The host's types mangle a kernel's name as nvcc does, but some of CUDA's headers declare their own under NVRTC.
#ifdef __WORKBENCH_LONG_LONG
typedef long long int64_t;
typedef unsigned long long uint64_t;
#else
typedef decltype((char*)0 - (char*)0) int64_t;
typedef size_t uint64_t;
#endif
typedef int64_t intptr_t;
typedef uint64_t uintptr_t;

#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LLONG_MIN
#define INT64_MAX LLONG_MAX
#define UINT64_MAX ULLONG_MAX
#define SIZE_MAX ULLONG_MAX
