#pragma once
#include_next <cuda_runtime_api.h>
#include "workbench_earlier_cuda.h"
