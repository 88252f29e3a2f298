#pragma once
#include_next <cuda_runtime.h>
#include "workbench_earlier_cuda.h"
