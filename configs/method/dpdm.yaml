target: ppds_bench.kinds.images.methods.dpdm.DPDM
version: 1
label: DPDM
summary: Diffusion model by DP-SGD, which first learns from DP-GMM's samples
order: 72
groups: [images]
seconds: 700
samples: {fast: 20000}
sampling_only: [sampling_steps, first_noise, last_noise, stochastic, guidance]
departures:
  - {mark: pretrained on DP-GMM, unless: {pretraining: none}}
settings:
  steps: 500                # private ones
  batch_size: null          # null is a hundredth of the data
  draws: 1                  # of the diffusion's noise for each record, averaged before clipping
  clip: 1.0
  learning_rate: null       # null is 0.0005 after pretraining, and 0.004 without
  averaging: 0.98
  widths: [48]              # of the U-Net's levels
  blocks: 1                 # in each level, each way
  patch: 4                  # the side of the pixels that the U-Net takes as one
  attention: false          # in its last level
  overview: 160             # width of the dense layers that see the whole image, or 0
  usual_noise: 0.67         # median deviation of the diffusion's noise in training
  pretraining: dp_gmm       # or dp_gmm_edges, or none
  pretraining_share: 0.5    # about that of the budget
  pretraining_samples: 30000
  pretraining_steps: 8000
  pretraining_rate: 0.004
  sampling_steps: 20
  first_noise: 20.0         # its deviation where sampling starts
  last_noise: 0.02
  stochastic: false
  guidance: 0.0             # how far each step moves away from that for no class
profiles:
  paper:
    {steps: 4395, batch_size: 4096, draws: 32, learning_rate: 0.0003, averaging: 0.999, widths: [32, 64, 64],
    blocks: 2, patch: 1, attention: true, pretraining: none, sampling_steps: 50,
    overview: 0, usual_noise: 0.301, first_noise: 80.0, last_noise: 0.002, stochastic: true}
  smoke:
    {steps: 6, batch_size: 8, draws: 2, widths: [8], overview: 8, pretraining_samples: 100, pretraining_steps: 6, sampling_steps: 3}
cite: |
  @article{dockhorn2023dpdm,
    author = {Dockhorn, Tim and Cao, Tianshi and Vahdat, Arash and Kreis, Karsten},
    title = {Differentially Private Diffusion Models},
    journal = {Transactions on Machine Learning Research},
    year = {2023},
  }
