// All that comes before a source. It is precompiled.
#include "workbench_builtins.h"
#include <workbench_prelude.h>

// Clang would drop the attribute, and each block would then run as a cluster of its own.
#undef __cluster_dims__
#define __cluster_dims__(...) _Pragma("GCC error \"clusters need NVIDIA's compiler, and this machine compiles with clang\"")

#undef offsetof
#define offsetof __builtin_offsetof
