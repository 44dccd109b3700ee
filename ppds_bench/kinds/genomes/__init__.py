"""Genomes: people's alleles at a panel of sites, in VCF files."""
