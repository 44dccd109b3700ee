target: ppds_bench.kinds.images.methods.sim_pe.SimPE
version: 1
label: Sim-PE
summary: Noised votes steer a simulator of digits, or your own; uses public data
order: 79.5
groups: [images]
seconds: 45
samples: {fast: 20000}

departures:
  - {mark: gradient features}
  - {mark: warped fonts, unless: {distortion: 0.0}}

settings:
  rounds: 4         # of votes
  population: null  # candidates in all; null is a third of the data, and 100 to 6,000 for a class
  lookahead: 2      # variations whose mean features stand for a candidate, or 0 for its own
  threshold: 1.0    # is taken from each noised count
  images: 20000     # that the generator stores
  distortion: 2.0   # strength of the warps that make 3,570 fonts of 21, or 0 for those alone

profiles:
  paper: {population: 60000, lookahead: 8, images: 60000, distortion: 0.0}
  smoke: {rounds: 2, population: 24, lookahead: 1, images: 24}

cite: |
  @article{lin2025simpe,
    author = {Lin, Zinan and Baltrusaitis, Tadas and Wang, Wenyu and Yekhanin, Sergey},
    title = {Differentially Private Synthetic Data via {APIs} 3: Using Simulators Instead of Foundation Models},
    journal = {arXiv:2502.05505},
    year = {2025},
  }
