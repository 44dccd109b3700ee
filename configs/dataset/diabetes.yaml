target: ppds_bench.kinds.tables.public_datasets:diabetes
label: Diabetes
summary: Readmission after hospital stays, for each patient (Clore et al.; CC BY 4.0)
order: 70
groups: [tables]
takes: [tables]
size: 57521   # patients
samples: 81688
cite: |
  @misc{clore2014diabetes,
    author = {Clore, John and Cios, Krzysztof and DeShazo, Jon and Strack, Beata},
    title = {Diabetes 130-{US} Hospitals for Years 1999-2008},
    howpublished = {UCI Machine Learning Repository},
    doi = {10.24432/C5230J},
    year = {2014},
  }
