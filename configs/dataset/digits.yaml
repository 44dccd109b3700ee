target: ppds_bench.kinds.images.digits:digits
label: Digits
summary: Small digits that ship with scikit-learn (Alpaydin and Kaynak); no download
order: 30
groups: []
shape: [1, 8, 8]
classes: ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"]
size: 1437
samples: 10000
warp_strength: 0.5

cite: |
  @misc{alpaydin1998digits,
    author = {Alpaydin, E. and Kaynak, C.},
    title = {Optical Recognition of Handwritten Digits},
    howpublished = {UCI Machine Learning Repository},
    year = {1998},
  }
