"""The metrics and attacks for genomes."""
