target: ppds_bench.kinds.speech.fsdd:fsdd
label: Spoken digits
summary: Six speakers' recordings of the ten digits (Jackson et al.)
order: 300
groups: []
takes: [speech]
rate: 8000
seconds: 1.0
classes: ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"]
size: 2700
samples: 5000
cite: |
  @misc{jackson2018fsdd,
    author = {Jackson, Zohar and others},
    title = {Free Spoken Digit Dataset},
    year = {2018},
  }
