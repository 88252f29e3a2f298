"""The devices that run kernels, each behind the protocol in `base`."""
