target: ppds_bench.kinds.linked.public_datasets:nafld
label: NAFLD
summary: People with their lab results and diagnoses (Allen et al., from R's survival)
order: 110
groups: [linked]
takes: [linked]
size: 14040
samples: 14040
cite: |
  @article{allen2018nafld,
    author = {Allen, Alina M. and others},
    title = {Nonalcoholic Fatty Liver Disease Incidence and Impact on Metabolic Burden and Death: A 20 Year-Community Study},
    journal = {Hepatology},
    volume = {67},
    number = {5},
    pages = {1726--1736},
    year = {2018},
  }
