"""The linear and naive Bayes classifiers."""
