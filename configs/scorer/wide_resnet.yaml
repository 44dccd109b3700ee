target: ppds_bench.kinds.images.scorers.resnet:WIDE
version: 1
summary: A wider residual network that trains for longer
label: Wider ResNet
order: 135.5
groups: []
seconds: 400
threaded: true
libraries: {fast: [torch], stock: [torch]}
