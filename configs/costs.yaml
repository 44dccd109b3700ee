# Rough seconds on one CPU core for MNIST, the fast profile and 60,000 samples. They order a sweep's
# jobs, and give its time estimate until it has measured jobs of the same kind.
fit: {dp_gmm: 15, dp_cgan: 100, dp_merf: 70, dpgan: 200, gs_wgan: 350, dp_sinkhorn: 400, dpgen: 600, dpgen_control: 100, real: 3, noise: 3}
sample: 10
metrics: 10
score: {cnn: 40, mlp: 35, logistic_reg: 15, random_forest: 35, gaussian_nb: 1, bernoulli_nb: 1, linear_svc: 25, decision_tree: 12, lda: 4, adaboost: 25, bagging: 15, gbm: 20, xgboost: 20}
