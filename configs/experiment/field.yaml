# The methods that the SoK left out, and the white-box attacks. `ppds experiment field` runs them.
datasets: [mnist, fashion_mnist]
budgets: [10, 1]
seeds: 1
settings: {samples: 20000, classifiers: [cnn], evaluation.cnn_rates: [0.02], metrics: [frechet], tuned: false}

methods:
  pearl:
  dp_vae: &by_mlp_too {settings: {classifiers: [cnn, mlp]}}
  p3gm: *by_mlp_too
  g_pate:
  datalens:
  latent_gan:
  dp_mepf: *by_mlp_too
  rdp_gan:
  private_teacher:
  private_teacher-small: {method: private_teacher, name: Private teacher on small data, datasets: [digits]}
  private_teacher-rounds:
    method: private_teacher
    name: Private teacher, four rounds
    datasets: [mnist]
    budgets: [10]
    settings: {method.rounds: 4, method.queries: 500, method.prototypes: 6}
  dp_gmm-white_box:
    method: dp_gmm
    name: DP-GMM, attacked
    datasets: [mnist]
    budgets: [non_private, 1]
    settings: {classifiers: [], metrics: [white_box]}

tables:
  field: {score: [cnn, frechet]}
