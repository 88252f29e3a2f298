// Stands in for the types of pointers to the functions of the driver, which only host code calls.
#pragma once
#include <cuda.h>
