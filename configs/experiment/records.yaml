# Our best against the best published figures, at their δ. `ppds experiment records` runs them.
budgets: [10, 1, 0.2]
seeds: 3
settings:
  {delta: 1.67e-6, classifiers: [cnn, resnet], evaluation.cnn_rates: [0.02], metrics: [frechet], tuned: false}

methods:
  dp_gmm_edges-colour: {method: dp_gmm_edges, name: DP-GMM on edges, datasets: [cifar10], budgets: [10, 1]}
  dp_gmm_edges-grey:
    {method: dp_gmm_edges, name: DP-GMM on edges, datasets: [fashion_mnist], settings: {classifiers: [cnn]}}
  dp_gmm_relabelled-record:
    method: dp_gmm_relabelled
    name: DP-GMM relabelled, 200,000 samples
    datasets: [fashion_mnist]
    budgets: [10]
    settings: {classifiers: [wide_resnet], samples: 200000}
  dp_gmm-record: {method: dp_gmm, name: DP-GMM with warps, datasets: [mnist], settings: {augment: warp}}
  real-record: {method: real, name: Real, datasets: [cifar10], budgets: [non_private], seeds: 1}
  real-record-grey:
    {method: real, name: Real, datasets: [fashion_mnist], budgets: [non_private], seeds: 1, settings: {classifiers: [wide_resnet]}}

  dpdm: &diffusion
    {datasets: [mnist], budgets: [10], settings: &plain {delta: 1.0e-5, classifiers: [cnn], samples: 10000}}
  dpdm-alone:
    {<<: *diffusion, method: dpdm, name: DPDM alone, budgets: [10, 1], seeds: 1, settings: {<<: *plain, method.pretraining: none}}
  dp_feta: {<<: *diffusion, budgets: [10, 1]}
  dp_feta-larger:
    {<<: *diffusion, method: dp_feta, name: DP-FETA with larger batches, budgets: [1], seeds: 1, settings: {<<: *plain, method.batch_size: 2400}}
  # About the samples that DPDM starts on: half of the μ² of ε = 10.
  dp_gmm-teacher: {<<: *diffusion, method: dp_gmm, name: DP-GMM, budgets: [6.6], seeds: 1}

  sim_pe: {datasets: [mnist], budgets: [10, 1], settings: {classifiers: [cnn]}}

tables:
  records: {score: [cnn, resnet, frechet]}
