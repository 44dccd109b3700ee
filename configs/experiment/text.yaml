# DP-Text on Banking77, beside its baseline. `ppds experiment text` runs them.
datasets: [banking77]
budgets: [1, 10]
seeds: 3
settings: &scoring
  {classifiers: [tfidf_svm], metrics: [accuracy, perplexity, word_cosine, text_lengths]}

methods:
  dp_text: {}
  dp_text-embedded:
    method: dp_text
    name: DP-Text, scored on embeddings too
    budgets: [10]
    seeds: 1
    settings: {classifiers: [all], metrics: [default]}
  dp_text-codes:
    method: dp_text
    name: DP-Text without class names
    budgets: [1]
    seeds: 1
    settings: {<<: *scoring, method.class_names: false}
  independent: {settings: {<<: *scoring, metrics: [accuracy]}}

tables:
  text: {score: [tfidf_svm]}
