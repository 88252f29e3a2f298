"""The interpreter. It knows instructions by `decoding`, and observers by `observer`."""
