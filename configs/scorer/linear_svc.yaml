target: ppds_bench.evaluation.scorers.linear.linear_svc:SCORER
version: 1
summary: Linear support vector machine
label: SVC
order: 70
groups: [all]
seconds: 86
libraries: {fast: [numba], stock: [scikit-learn]}
