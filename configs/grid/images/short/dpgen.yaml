# It adds no noise to its gradients, so these vary the sampler and the optimiser.
factors:
  - {}
  - {step_size: 0.5}      # a more exact sampler, which mixes less
  - {langevin_steps: 2}   # a sampler that mixes more
  - {learning_rate: 0.5}
