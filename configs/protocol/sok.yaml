# As the SoK appears to choose: on the test set, from its whole grids.
choose_on: test
rule: mean
redo: sampling
shortlist: 5
repeats: 5
max_settings: null
screening_samples: null
