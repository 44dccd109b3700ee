target: ppds_bench.kinds.images.methods.dp_sinkhorn.DPSinkhorn
version: 1
label: DP-Sinkhorn
summary: Generator that follows the noised gradient of an optimal-transport loss
order: 60
groups: [all, images]
seconds: 600
sampling_only: [black, threshold]

departures:
  - {mark: "{generator} generator", unless: {generator: authors}}
  - {mark: other loss, unless: {mirrors: 0, coarse: false, l1_weight: 1}}
  - {mark: pooled batches, unless: {batches: 1}}

settings:
  steps: 8000
  batch_size: 60          # expected real batch
  batches: 32             # real batches that answer in one step; each is charged
  fakes: 30               # generated images that meet a real batch
  mirrors: 2              # batches of fakes whose pull is subtracted; 0 is the authors' loss
  debias: 0.4             # in the authors' loss: extra fakes, as a share of fakes
  clip: 0.5               # bound on the whole block of image gradients
  label_weight: 30.0      # length of the one-hot label beside the pixels
  l1_weight: 0.0          # weight of the L1 term of the cost
  temperature: 20.0       # the solver's last temperature
  generator: conv         # conv, linear, or the authors' DCGAN
  generator_width: 64     # of the authors' generator
  grid: 14                # side of the image that conv and linear draw
  coarse: true            # compare images at that size
  code_size: 10
  learning_rate: 0.008
  weight_decay: 0.0
  averaging: 0.9993       # decay of the generator's weight average
  black: 0.1              # sampled pixels below this become zero
  threshold: false        # use one half in place of black, as the authors do

budgets:   # what the fast profile changes when eps is nearest to this scenario
  non_private:
    {steps: 3000, batch_size: 300, batches: 1, fakes: 200, mirrors: 1, code_size: 16,
     learning_rate: 0.02, averaging: 0.995}
  eps1: {batch_size: 30, fakes: 20, code_size: 8, steps: 6000, learning_rate: 0.006}
  eps0.2: {batch_size: 20, fakes: 10, code_size: 6, steps: 3000, learning_rate: 0.006, averaging: 0.999}

profiles:
  paper:
    steps: 3446400
    batch_size: 50
    batches: 1
    fakes: 50
    mirrors: 0
    debias: 0.2
    label_weight: 15.0
    l1_weight: 1.0
    temperature: 0.05
    generator: authors
    coarse: false
    code_size: 16
    learning_rate: 0.00001
    weight_decay: 0.00001
    averaging: 0.0
    black: 0.0
  smoke: {steps: 40, batch_size: 8, batches: 2, fakes: 8}

authors:   # noise=authors. They publish σ and the steps only for eps 10.
  mnist:
    eps10: {multiplier: 1.1, clip: 0.5, batch_size: 50, batches: 1, fakes: 50, steps: 3446400}
  fashion_mnist:
    eps10: {multiplier: 0.9, clip: 0.5, batch_size: 50, batches: 1, fakes: 50, steps: 1812000}

cite: |
  @inproceedings{cao2021dpsinkhorn,
    author = {Cao, Tianshi and Bie, Alex and Vahdat, Arash and Fidler, Sanja and Kreis, Karsten},
    title = {Don't Generate Me: Training Differentially Private Generative Models with {Sinkhorn} Divergence},
    booktitle = {NeurIPS},
    volume = {34},
    pages = {12480--12492},
    year = {2021},
  }
