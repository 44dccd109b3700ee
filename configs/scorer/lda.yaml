target: ppds_bench.evaluation.scorers.linear.lda:SCORER
version: 1
summary: Linear discriminant analysis
label: LDA
order: 90
groups: [all]
seconds: 3
libraries: {fast: [scikit-learn], stock: [scikit-learn]}
takes: all
tables: {groups: []}
text: {groups: []}
