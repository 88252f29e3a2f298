"""The two ways to NVIDIA's driver. They only pass calls on: all that a run means is decided above them."""
