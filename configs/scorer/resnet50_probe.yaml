target: ppds_bench.kinds.images.scorers.probes:RESNET50
version: 1
summary: Linear classifier on the features of a public ResNet-50
label: ResNet-50 probe
order: 137
groups: []
seconds: 600
threaded: true
model: microsoft/resnet-50@34c2154c194f829b11125337b98c8f5f9965ff19
libraries: {fast: [torch, scikit-learn], stock: [torch, scikit-learn]}
