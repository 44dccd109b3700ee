target: ppds_bench.kinds.images.methods.dp_distil.DPDistil
version: 1
label: DP-Distil
summary: Images optimised to match noised moments of DINOv2's features; uses public data
order: 79.7
groups: [images]
seconds: 1500
samples: {fast: 2000}
normalise: false  # The encoder must see images as their user will, never inverted.
# Its own encoder flatters the samples, so every scored run also has one that the fit never saw.
also_scored_by: {fast: [resnet50_probe], paper: [resnet50_probe]}

settings:
  # A DINOv2's name on Hugging Face, its folder, or random: a tiny one that has learnt nothing
  encoder: facebook/dinov2-small@ed25f3a31f01632728cabb09d1542f84ab7b0056
  side: 140           # the records are resized to this for the encoder; a multiple of 14
  ridge: 1.0          # is added to the covariance's eigenvalues, as a multiple of their mean
  images: 150         # that are optimised and stored, over all classes
  steps: 120
  sides: [56, 84, 84, 112, 140]  # the same for the synthetic images, in equal parts of the steps
  batch_size: 25      # images that go through the encoder at once; it bounds the memory
  learning_rate: 0.2
  diversity: 1.0      # weight of the push away from what a class's images share beside its target
  smoothness: 0.3     # weight of the total variation
  crop: 0.2           # the most that a view cuts off an image's sides, as a share

profiles:
  paper: {side: 224, images: 1500, steps: 1000, sides: [84, 112, 168, 224, 224], batch_size: 200}
  smoke: {encoder: random, side: 14, images: 12, steps: 12, sides: [14]}
