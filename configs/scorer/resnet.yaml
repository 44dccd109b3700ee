target: ppds_bench.kinds.images.scorers.resnet:SCORER
version: 1
summary: Residual network with shifts and flips, at the epoch that the selection split chooses
label: ResNet
order: 135
groups: []
seconds: 130
threaded: true
libraries: {fast: [torch], stock: [torch]}
