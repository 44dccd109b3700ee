"""`make gpu-check`: hold CUDA to the CPU's results, and time the `paper` fits."""
