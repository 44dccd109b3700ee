target: ppds_bench.kinds.images.idx:mnist
label: MNIST
summary: Handwritten digits (LeCun, Cortes and Burges)
order: 10
groups: [all]
shape: [1, 28, 28]
classes: ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"]
size: 60000
samples: 60000
warp_strength: 1.0

cite: |
  @misc{lecun1998mnist,
    author = {LeCun, Yann and Cortes, Corinna and Burges, Christopher J. C.},
    title = {The {MNIST} Database of Handwritten Digits},
    year = {1998},
  }
