"""`make gpu-check`: hold CUDA to the CPU's results, and time the `paper` fits.

Each piece passes if the following holds:

- `mechanisms`: with TF32 switched on, every mechanism gives the CPU's answers and noise.
- `audit`: the canary game refutes no mechanism at ε = 1, and catches each without its noise.
- `method-NAME`: from the same draws its samples are near the CPU's, and a second fit and a resumed
  one are identical.
- `kill`: a command that is killed and repeated ends with the generator of an unbroken one.
- `cnn`: the CNN learns, and agrees with the compiled one.
- `pace-NAME`: it steps. The record has the `paper` fit's step time beside the SoK's published one,
  and that of `fast` on both devices.

`make gpu-check-cpu` runs the same pieces on the CPU, and keeps no record. Once they have passed on
a GPU, commit the records and correct the first line of docs/gpu.md.
"""
