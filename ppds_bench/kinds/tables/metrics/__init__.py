"""The fidelity and utility of a synthetic table. docs/table-metrics.md defines them."""
