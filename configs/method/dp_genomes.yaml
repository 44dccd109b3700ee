target: ppds_bench.kinds.genomes.methods.dp_genomes.DPGenomes
version: 1
label: DP-Genomes
summary: Groups of similar ancestry with their own allele frequencies, by noised k-means
order: 92
groups: []
takes: [genomes]
seconds: 3
settings:
  groups: null            # null follows from eps, the people and the sites
  frequencies_share: 0.25 # of the budget for frequencies and groups, the part for the frequencies
  populations_share: 0.2  # of the whole budget, if populations are declared
  linkage_share: 0.25     # of the whole budget, times the share of the sites that are linked
  linked_within: 50000    # bases: a site that is nearer than this to the one before is linked to it
profiles:
  smoke: {groups: 2}
