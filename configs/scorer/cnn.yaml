target: ppds_bench.kinds.images.scorers.cnn:SCORER
version: 1
summary: LeNet, at the learning rate that the selection split chooses
label: CNN
order: 10
groups: [all]
seconds: 28
libraries: {fast: [torch, numba], stock: [torch]}
speech: {}
