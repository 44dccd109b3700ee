"""The fidelity and utility of synthetic images."""
