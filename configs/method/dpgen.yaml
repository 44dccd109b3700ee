target: ppds_bench.kinds.images.methods.dpgen.DPGEN
version: 1
label: DPGEN
summary: Score model on randomised-response pairs; no DP guarantee
order: 70
groups: [all, images]
seconds: 600
sampling_only: [langevin_steps, step_size]
samples: {fast: 10000}   # each image takes many network calls

departures:
  - {mark: "{network} network", unless: {network: refinenet}}
  - {mark: fresh pairs, when: {queue: 0}}

settings:
  candidates: 256          # k: a pair keeps its image with chance e^eps / (e^eps + k - 1)
  queue: 0                 # size of the frozen set of pairs; 0 draws fresh ones at each step
  levels: 24               # noise levels, geometric
  highest_level: 6.0
  lowest_level: 0.3
  network: perceptron      # perceptron, or the authors' refinenet
  width: 384
  steps: 15000
  batch_size: 128
  learning_rate: 0.002
  averaging: 0.998         # decay of the score network's weight average
  langevin_steps: 3        # per level
  step_size: 0.025         # of the sampler, at the lowest level
  labeller_width: 16
  labeller_steps: 3000
  labeller_batch_size: 128
  labeller_learning_rate: 0.002

budgets:   # what the fast profile changes when eps is nearest to this scenario
  eps1: {candidates: 2}
  eps0.2: {candidates: 2}

profiles:
  paper:
    queue: 60000
    levels: 232
    highest_level: 50.0
    lowest_level: 0.01
    network: refinenet
    width: 128
    steps: 300001
    learning_rate: 0.0001
    averaging: 0.999
    langevin_steps: 5
    step_size: 0.0000062
    labeller_width: 64
    labeller_steps: 2000
    labeller_batch_size: 512
    labeller_learning_rate: 0.001
  smoke:
    levels: 5
    width: 32
    steps: 30
    batch_size: 16
    langevin_steps: 2
    labeller_width: 8
    labeller_steps: 30
    labeller_batch_size: 16

cite: |
  @inproceedings{chen2022dpgen,
    author = {Chen, Jia-Wei and Yu, Chia-Mu and Kao, Ching-Chia and Pang, Tzai-Wei and Lu, Chun-Shien},
    title = {{DPGEN}: Differentially Private Generative Energy-Guided Network for Natural Image Synthesis},
    booktitle = {CVPR},
    pages = {8387--8396},
    year = {2022},
  }
