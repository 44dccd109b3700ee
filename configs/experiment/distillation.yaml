# DP-Distil, by a probe on its own encoder and by one on another. `ppds experiment distillation` runs it.
datasets: [cifar10]
budgets: [1]
seeds: 3
settings: {classifiers: [dinov2_probe, resnet50_probe], metrics: [], tuned: false}

methods:
  dp_distil:
  dp_distil-scratch:
    {method: dp_distil, name: DP-Distil by the ResNet, seeds: 1, settings: {classifiers: [resnet]}}
  dp_distil-grey:
    method: dp_distil
    name: DP-Distil with few images
    datasets: [digits]
    budgets: [10]
    seeds: 1
    settings: {method.images: 30, samples: 300}
  dp_distil-tenth:
    method: dp_distil
    name: DP-Distil on a tenth
    datasets: [fashion_mnist]
    budgets: [10]
    seeds: 1
    settings: {fraction: 0.1, method.images: 50, samples: 1000}

tables:
  distillation: {score: [dinov2_probe, resnet50_probe]}
