# What the methods for genomes keep, and what the attacks find. `ppds experiment genomes` runs them.
datasets: [genomes805, panel]
budgets: [10, 1]
seeds: 3
settings:
  classifiers: []
  metrics:
    [allele_frequencies, site_correlations, fixation_index, population_fixation, heterozygosity,
     r2_by_distance, likelihood_ratio, nearest_haplotype]
  tuned: false

methods:
  dp_genomes: {settings: {metrics: [default, likelihood_ratio, nearest_haplotype]}}
  independent:
  real: {budgets: [non_private], seeds: 1}
  # The fewer the people, the more their frequencies show of each.
  dp_genomes-tenth:
    {method: dp_genomes, name: DP-Genomes on a tenth, datasets: [genomes805], budgets: [1], settings: {fraction: 0.1}}
  real-tenth:
    {method: real, name: A tenth of the real data, datasets: [genomes805], budgets: [non_private], seeds: 1, settings: {fraction: 0.1}}

tables:
  fidelity: {score: [allele_frequencies, site_correlations]}
  attacks: {score: [likelihood_ratio, nearest_haplotype]}
