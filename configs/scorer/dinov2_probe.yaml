target: ppds_bench.kinds.images.scorers.probes:DINOV2
version: 1
summary: Linear classifier on the features of a public DINOv2
label: DINOv2 probe
order: 136
groups: []
seconds: 900
threaded: true
model: facebook/dinov2-small@ed25f3a31f01632728cabb09d1542f84ab7b0056
libraries: {fast: [torch, scikit-learn], stock: [torch, scikit-learn]}
