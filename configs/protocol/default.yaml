choose_on: selection  # or test, which makes the final scores optimistic
rule: mean            # of the screening mean and the CNN; or either alone: screening, cnn
redo: auto            # what a repeat does again: fit, or only sampling; auto is fit on public data
shortlist: 3
repeats: 5
max_settings: 12      # how many of a built-in grid's settings are tried; null is all
screening_samples: null  # how many of the samples train the screening classifiers; null is all

profiles:
  smoke: {shortlist: 2, repeats: 2, max_settings: 3}
