target: ppds_bench.kinds.genomes.genomes805:genomes805
schema: ppds_bench.kinds.genomes.genomes805:SCHEMA
label: Genomes at 805 sites
summary: People of the 1000 Genomes Project, at the sites that Yelmen et al. chose
order: 180
groups: []
takes: [genomes]
samples: 2500
cite: |
  @article{yelmen2021genomes,
    author = {Yelmen, Burak and others},
    title = {Creating Artificial Human Genomes Using Generative Neural Networks},
    journal = {PLOS Genetics},
    volume = {17},
    number = {2},
    pages = {e1009303},
    year = {2021},
  }
