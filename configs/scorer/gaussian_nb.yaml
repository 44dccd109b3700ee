target: ppds_bench.evaluation.scorers.linear.gaussian_nb:SCORER
version: 1
summary: Gaussian naive Bayes
label: G-NB
order: 50
groups: [all]
seconds: 1
libraries: {fast: [scikit-learn], stock: [scikit-learn]}
