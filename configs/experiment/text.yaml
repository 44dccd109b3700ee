# DP-Text on Banking77, beside its baseline. `ppds experiment text` runs them.
datasets: [banking77]
budgets: [1, 10]
seeds: 3

methods:
  dp_text: {}
  dp_text-codes:
    {method: dp_text, name: DP-Text without class names, budgets: [1], seeds: 1, settings: {method.class_names: false}}
  independent: {seeds: 1}

tables:
  text: {score: [tfidf_svm, logistic_reg, perplexity]}
