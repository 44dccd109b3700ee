# With grid=short, how the committed results are tuned: what two cores can do.
choose_on: selection
rule: mean
redo: auto
shortlist: 2
repeats: 3
max_settings: null
screening_samples: 10000
