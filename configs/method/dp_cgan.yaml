target: ppds_bench.kinds.images.methods.dp_cgan.DPCGAN
version: 1
label: DP-CGAN
summary: Conditional GAN trained by DP-SGD
order: 30
groups: [all, images]
seconds: 70
sampling_only: [black]
"off": {always_clip: false, noise_decay: 1.0, clip_decay: 1.0}

departures:
  - {mark: "{generator} generator", unless: {generator: authors}}
  - {mark: Adam discriminator, when: {discriminator_optimiser: adam}}
  - {mark: weighted label, unless: {label_weight: 1}}

settings:
  steps: 6000                   # discriminator steps
  batch_size: null              # expected real batch; null is 1/100 of the data
  fakes: 128                    # generated images per step; null is the batch size
  clip: 8.0
  clip_tensors: false           # give each tensor an equal share of clip, as the authors do
  always_clip: false            # clip without privacy too
  discriminator_hidden: [128]
  discriminator_steps: 5        # discriminator steps per generator step
  discriminator_optimiser: adam # adam, or the authors' sgd with its falling rate
  discriminator_learning_rate: 0.002
  label_weight: 10.0            # length of the one-hot label beside the pixels
  generator: conv               # conv, linear, or the authors' perceptron
  generator_width: 128          # of the authors' generator
  grid: 14                      # side of the image that conv and linear draw
  code_size: 16
  learning_rate: 0.01
  momentum: 0.5                 # Adam's first beta
  averaging: 0.99               # decay of the generator's weight average
  black: 0.1                    # sampled pixels below this become zero
  noise_decay: 1.0              # factor on the noise from each quarter of the steps to the next
  clip_decay: 1.0               # the share of clip that is left at the last step

budgets:   # what the fast profile changes when eps is nearest to this scenario
  non_private:
    {steps: 3000, batch_size: 128, discriminator_steps: 1, discriminator_learning_rate: 0.001,
     grid: 28, code_size: 32}
  eps0.2: {generator: linear}

profiles:
  paper:
    steps: 24703
    batch_size: 600
    fakes: null
    clip: 1.1
    discriminator_steps: 1
    discriminator_optimiser: sgd
    discriminator_learning_rate: 0.1
    label_weight: 1.0
    generator: authors
    code_size: 100
    learning_rate: 0.001
    momentum: 0.9
    averaging: 0.0
    black: 0.0
  smoke: {steps: 40, fakes: 16, discriminator_hidden: [16], discriminator_steps: 2}

# noise=authors. They clip each of four tensors to C, which bounds the whole gradient by 2C.
# So clip is twice the SoK's C, and the multiplier half its σ.
# The SoK lists a C for non_private too.
authors:
  mnist:
    non_private:
      {multiplier: 0, clip: 2.2, clip_tensors: true, always_clip: true, batch_size: 600, steps: 25200}
    eps10: {multiplier: 0.56, clip: 2.2, clip_tensors: true, batch_size: 600, steps: 24703}
    eps1: {multiplier: 1.5, clip: 1.6, clip_tensors: true, batch_size: 256, steps: 19232}
    eps0.2: {multiplier: 3.5, clip: 1.4, clip_tensors: true, batch_size: 128, steps: 4828}
    half: {multiplier: 1, clip: 1.8, clip_tensors: true, batch_size: 600, steps: 27011}
  fashion_mnist:
    non_private:
      {multiplier: 0, clip: 2.2, clip_tensors: true, always_clip: true, batch_size: 600, steps: 25200}
    eps10: {multiplier: 0.56, clip: 1.8, clip_tensors: true, batch_size: 600, steps: 24703}
    eps1: {multiplier: 2, clip: 1.6, clip_tensors: true, batch_size: 256, steps: 35231}
    eps0.2: {multiplier: 3.5, clip: 1.4, clip_tensors: true, batch_size: 128, steps: 4828}
    half: {multiplier: 1, clip: 1.6, clip_tensors: true, batch_size: 600, steps: 27011}

cite: |
  @inproceedings{torkzadehmahani2019dpcgan,
    author = {Torkzadehmahani, Reihaneh and Kairouz, Peter and Paten, Benedict},
    title = {{DP-CGAN}: Differentially Private Synthetic Data and Label Generation},
    booktitle = {CVPR Workshops},
    pages = {98--104},
    year = {2019},
  }
