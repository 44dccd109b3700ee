target: ppds_bench.kinds.text.scorers.tfidf_svm:SCORER
version: 1
summary: Linear support vector machine on the TF-IDF weights of words
label: TF-IDF SVM
order: 25
groups: [all]
takes: [text]
seconds: 2
libraries: {fast: [scikit-learn], stock: [scikit-learn]}
