target: ppds_bench.kinds.tables.public_datasets:acs
label: ACS
summary: Income in NIST's excerpts of the American Community Survey (Task, Bhagat and Howarth)
order: 60
groups: [tables]
takes: [tables]
size: 27253
samples: 27253
cite: |
  @misc{task2023excerpts,
    author = {Task, Christine and Bhagat, Karan and Howarth, Gary},
    title = {{NIST} Diverse Communities Data Excerpts},
    howpublished = {National Institute of Standards and Technology},
    doi = {10.18434/mds2-2895},
    year = {2023},
  }
