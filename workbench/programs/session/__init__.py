"""The CUDA runtime, and the checks on how a program uses it. Each part is named as `runtime/api.cpp` calls it."""
