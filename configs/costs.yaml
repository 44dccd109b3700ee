# Rough seconds on one CPU core for MNIST, the fast profile and 60,000 samples. They order a sweep's
# jobs, and give its time estimate until it has measured jobs of the same kind.
fit:
  {dp_gmm: 15, dp_merf: 70, dp_cgan: 70, dpgan: 160, gs_wgan: 300, dp_sinkhorn: 600, dpgen: 600,
   dpgen_control: 140, real: 3, noise: 3}
sample: 3
metrics: 5
score:
  {cnn: 28, mlp: 53, logistic_reg: 35, random_forest: 23, gaussian_nb: 1, bernoulli_nb: 1,
   linear_svc: 86, decision_tree: 8, lda: 3, adaboost: 41, bagging: 14, gbm: 24, xgboost: 40}
