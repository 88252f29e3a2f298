"""What watches a launch: the checkers, the profiler and the tracer. `inspection` lists them."""
