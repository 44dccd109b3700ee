target: ppds_bench.data.images.idx:fashion_mnist
summary: Clothing (Xiao, Rasul and Vollgraf, Zalando Research)
order: 20
groups: [all]
shape: [1, 28, 28]
classes: [T-shirt, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Ankle boot]
size: 60000
samples: 60000
warp_strength: 0.3
