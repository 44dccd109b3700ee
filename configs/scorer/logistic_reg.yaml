target: ppds_bench.evaluation.scorers.linear.logistic_reg:SCORER
version: 1
summary: Logistic regression
label: LogReg
order: 30
groups: [all]
seconds: 35
libraries: {fast: [scikit-learn], stock: [scikit-learn]}
takes: all
tables: {groups: []}
