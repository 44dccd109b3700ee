"""The methods for genomes."""
