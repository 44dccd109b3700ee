target: ppds_bench.kinds.genomes.made_up:panel
schema: ppds_bench.kinds.genomes.made_up:PANEL
label: Panel
summary: Made-up genomes of three populations, with linked sites; no download
order: 185
groups: []
takes: [genomes]
samples: 2000
