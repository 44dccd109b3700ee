target: ppds_bench.kinds.genomes.kind:Genomes
summary: People's genotypes at a panel of sites, in a VCF file
order: 60
