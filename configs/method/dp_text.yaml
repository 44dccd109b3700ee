target: ppds_bench.kinds.text.methods.dp_text.DPText
version: 1
label: DP-Text
summary: A public language model that writes with each class's noised word frequencies
order: 91
groups: []
takes: [text]
seconds: 120
settings:
  model: distilbert/distilgpt2                      # writes; a name on Hugging Face, or a folder
  encoder: sentence-transformers/all-MiniLM-L6-v2   # relates words to classes
  class_names: true       # whether the words in a class's name count as a clue
  overall_share: 0.07     # of the budget, for the words of all classes together,
  topics_share: 0.18      # for the classes' mean word embeddings,
  pairs_share: 0.06       # and for pairs of words; the classes' words get the rest
  prior_steps: 500        # of the network that denoises the counts
  calibration_rounds: 6   # batches that adjust the biases before any text is kept
  temperature: 0.8        # of the language model
  guidance: 0.5           # the pull towards words that tell a text's class from its rivals
profiles:
  smoke: {prior_steps: 30, calibration_rounds: 1}
