"""A stand-in for NVIDIA's driver library, beneath the real backend and bindings. The emulator runs its kernels."""
