"""Attacks on a synthetic table. docs/table-metrics.md explains them.

Distances are Gower's: the mean over columns of the scaled difference, or of 0 and 1 for categories.
`dcr` is the mean distance from a synthetic row to the closest training row, and `dcr_share` how
often that is closer than any of equally many held-out rows. The tests prove each attack on a
planted leak.
"""
