target: ppds_bench.kinds.images.idx:fashion_mnist
label: Fashion-MNIST
summary: Clothing (Xiao, Rasul and Vollgraf, Zalando Research)
order: 20
groups: [all]
shape: [1, 28, 28]
classes: [T-shirt, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Ankle boot]
size: 60000
samples: 60000
warp_strength: 0.3

cite: |
  @misc{xiao2017fashion,
    author = {Xiao, Han and Rasul, Kashif and Vollgraf, Roland},
    title = {{Fashion-MNIST}: a Novel Image Dataset for Benchmarking Machine Learning Algorithms},
    howpublished = {arXiv:1708.07747},
    year = {2017},
  }
