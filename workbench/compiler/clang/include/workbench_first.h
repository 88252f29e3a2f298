// All that comes before a source. It is precompiled.
#include "workbench_builtins.h"
#include <workbench_prelude.h>

#undef offsetof
#define offsetof __builtin_offsetof
