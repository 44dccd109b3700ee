target: ppds_bench.methods.dp_sinkhorn.DPSinkhorn
version: 1
summary: Generator that follows the noised gradient of an optimal-transport loss
order: 60
groups: [all]
seconds: 600
sampling_only: [black, threshold]

settings:
  steps: 60000
  batch_size: 60          # expected real batch
  fakes: 30               # generated images that meet the real batch
  debias: 0.4             # extra fakes for the loss's second term, as a share of fakes
  clip: 0.5               # bound on the whole block of image gradients
  label_weight: 30.0      # length of the one-hot label beside the pixels
  l1_weight: 0.0          # weight of the L1 term of the cost
  temperature: 20.0       # the solver's last temperature
  generator: linear       # linear, or the authors' DCGAN
  generator_width: 64     # of the authors' generator
  grid: 14                # side of the image that the linear generator draws
  code_size: 16
  learning_rate: 0.004
  weight_decay: 0.0
  averaging: 0.9999       # decay of the generator's weight average
  black: 0.1              # sampled pixels below this become zero
  threshold: false        # use one half in place of black, as the authors do

budgets:   # what the fast profile changes when eps is nearest to this scenario
  non_private:
    {steps: 3000, batch_size: 300, fakes: 200, debias: 1.0, learning_rate: 0.02, averaging: 0.995}
  eps1: {steps: 30000, batch_size: 20, fakes: 10, code_size: 8}
  eps0.2: {steps: 30000, batch_size: 20, fakes: 10, code_size: 8, grid: 10}

profiles:
  paper:
    steps: 3446400
    batch_size: 50
    fakes: 50
    debias: 0.2
    label_weight: 15.0
    l1_weight: 1.0
    temperature: 0.05
    generator: authors
    code_size: 16
    learning_rate: 0.00001
    weight_decay: 0.00001
    averaging: 0.0
    black: 0.0
  smoke: {steps: 40, batch_size: 8, fakes: 8}
