target: ppds_bench.kinds.images.methods.dp_feta.DPFETA
version: 1
label: DP-FETA
summary: Diffusion model by DP-SGD, which first learns from noised mean images
order: 72.5
groups: [images]
seconds: 150
samples: {fast: 20000}
sampling_only: [sampling_steps, first_noise, last_noise, stochastic, guidance]
settings:
  central_images: 5      # of each class, each the noised mean of a Poisson batch
  central_rate: 0.1      # the chance that such a batch has a given record
  central_share: 0.03    # about their share of the budget
  warm_up_steps: 500     # on those images
  warm_up_rate: 0.002
  steps: 500             # private ones
  batch_size: null       # null is a hundredth of the data
  draws: 1               # of the diffusion's noise for each record, averaged before clipping
  clip: 1.0
  learning_rate: 0.004
  averaging: 0.98
  widths: [48]           # of the U-Net's levels
  blocks: 1              # in each level, each way
  patch: 4               # the side of the pixels that the U-Net takes as one
  attention: false       # in its last level
  overview: 160          # width of the dense layers that see the whole image, or 0
  usual_noise: 0.67      # median deviation of the diffusion's noise in training
  sampling_steps: 20
  first_noise: 20.0      # its deviation where sampling starts
  last_noise: 0.02
  stochastic: false
  guidance: 0.0          # how far each step moves away from that for no class
profiles:
  paper:
    {warm_up_steps: 2000, warm_up_rate: 0.0003, steps: 2197, batch_size: 4096, draws: 32, clip: 0.001,
    learning_rate: 0.0003, averaging: 0.999, widths: [64, 64], blocks: 2, patch: 1, attention: true, overview: 0,
    usual_noise: 0.301, sampling_steps: 50, first_noise: 80.0, last_noise: 0.002, stochastic: true}
  smoke:
    {central_images: 1, warm_up_steps: 4, steps: 6, batch_size: 8, draws: 2, widths: [8], overview: 8, sampling_steps: 3}

published:   # accuracy in percent, by eps, of a ResNet and at δ = 1 / (n ln n)
  source: DPImageBench
  mnist:
    10: {resnet: 98.1}
    1: {resnet: 95.6}
  fashion_mnist:
    10: {resnet: 87.3}
    1: {resnet: 81.7}
  cifar10:
    10: {resnet: 43.3}
    1: {resnet: 35.1}

cite: |
  @inproceedings{li2025dpfeta,
    author = {Li, Kecen and Gong, Chen and Li, Xiaochen and Zhao, Yuzhong and Hou, Xinwen and Wang, Tianhao},
    title = {From Easy to Hard: Building a Shortcut for Differentially Private Image Synthesis},
    booktitle = {IEEE Symposium on Security and Privacy},
    note = {arXiv:2504.01395},
    year = {2025},
  }
