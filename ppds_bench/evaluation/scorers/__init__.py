"""Classifiers of feature matrices, trained on synthetic records and tested on real ones.

The SoK's 13 have these settings. The `fast` backend bins and rounds nothing.

- `cnn`, in the images' folder: LeNet, by SGD with momentum 0.9, weight decay 1e-4 and batch 128, at
  four learning rates. The rate falls tenfold after 80% of the epochs. A small set gets more epochs,
  so that it takes at least 500 steps.
- `mlp`: scikit-learn's `MLPClassifier`.
- `logistic_reg`: multinomial, by L-BFGS, with at most 5,000 iterations.
- `random_forest`: 100 trees, with balanced class weights.
- `gaussian_nb` and `bernoulli_nb`: naive Bayes. The second binarises at 0.5.
- `linear_svc`: the hinge loss, a tolerance of 1e-8 and at most 10,000 iterations. Its AUROC and
  AUPRC come from its decision values.
- `decision_tree`: Gini, with balanced class weights.
- `lda`: the eigen solver, with a shrinkage of 0.5.
- `adaboost`: 100 stumps by SAMME.R, checked against scikit-learn 1.5, the last version to have it.
- `bagging`: 20 trees, each on 10% of the rows.
- `gbm`: 50 rounds of depth 3 at the rate 0.1, on 10% of the rows.
- `xgboost`: the library under both backends, for 50 rounds on 10% of the columns. It has version
  0.90's defaults: depth 3, the rate 0.1 and exact splits.
"""
