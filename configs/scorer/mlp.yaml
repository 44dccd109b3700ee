target: ppds_bench.evaluation.scorers.mlp:SCORER
version: 1
summary: Perceptron with one hidden layer
label: MLP
order: 20
groups: [all]
seconds: 53
libraries: {fast: [scipy], stock: [scikit-learn]}
takes: all
tables: {groups: []}
text: {groups: []}
