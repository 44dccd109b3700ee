target: ppds_bench.kinds.images.cifar10:cifar10
label: CIFAR-10
summary: Colour photographs (Krizhevsky, Nair and Hinton)
order: 25
groups: [colour]
shape: [3, 32, 32]
classes: [airplane, automobile, bird, cat, deer, dog, frog, horse, ship, truck]
size: 50000
samples: 100000
warp_strength: 0.5
cite: |
  @techreport{krizhevsky2009cifar,
    author = {Krizhevsky, Alex},
    title = {Learning Multiple Layers of Features from Tiny Images},
    institution = {University of Toronto},
    year = {2009},
  }
