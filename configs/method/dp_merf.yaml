target: ppds_bench.methods.dp_merf.DPMERF
version: 2
summary: Generator fitted to noised means of random Fourier features
order: 20
groups: [all]
seconds: 70

settings:
  frequencies: 5000      # each gives a cosine and a sine feature
  bandwidth: 0.04        # the kernel's squared length scale, per pixel
  code_size: 5
  batch_size: 100
  epochs: 5
  steps_per_epoch: 600
  learning_rate: 0.01
  decay: 0.9             # factor on the rate after each epoch

profiles:
  paper: {bandwidth: 0.134}   # 105 for 28 × 28
  smoke: {frequencies: 200, batch_size: 16, epochs: 1, steps_per_epoch: 40}
