target: ppds_bench.evaluation.scorers.linear.bernoulli_nb:SCORER
version: 1
summary: Bernoulli naive Bayes
label: B-NB
order: 60
groups: [all]
seconds: 1
libraries: {fast: [scikit-learn], stock: [scikit-learn]}
