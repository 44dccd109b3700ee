# DP-GMM on the spoken digits, beside the real clips. `ppds experiment speech` runs them.
datasets: [fsdd]
budgets: [10, 1]
seeds: 3
settings:
  {classifiers: [cnn, mlp], evaluation.cnn_rates: [0.02], metrics: [default, word_error], tuned: false}

methods:
  dp_gmm: {}
  real: {budgets: [non_private], seeds: 1}

tables:
  speech: {score: [cnn, word_error, speaker_verification]}
