"""The fidelity and utility of a synthetic table. docs/table-metrics.md says how to read them.

Numbers have 32 bins over the real rows' range, and three more for what is below it, above it or
missing. Special values and far strays do not widen the range. The bins are equal, unless the
column's own grow with the value.

- `tvd_1`, `tvd_2` and `tvd_3`: the mean over all sets of so many columns, or 1,500 of them.
- `k_marginal`: its bins are 20 by rank among the real numbers, and one for missing. A column with
  at most 20 distinct numbers keeps them. Where one number fills a column's lowest tenth, SDNist
  bins the two tables differently, so that even a copy scores under 1000 there.
- `query_error`: the largest error in the share of rows in one cell, over all cells of `tvd_3`'s
  sets. `query_error_mean` is 1000 times the mean error.
- `jensen_shannon`, `kl`, `bhattacharyya` and `euclidean`: the mean over the columns, smoothed as
  for images.
- `kolmogorov_smirnov` and `wasserstein`: the largest gap, and the area, between each numeric
  column's two distribution functions, scaled to its real range.
- `correlations`, `rank_correlations` and `theil`: the Frobenius norm of the difference of the
  matrices of Pearson's r, Kendall's τ-b or Theil's U. `associations` is a picture of the last.
- `pmse`: the mean of (π − ½)², where π is the chance that a row is synthetic, by boosted trees that
  did not train on it.
- `mmd` and `silhouette`: the squared maximum mean discrepancy, and the gap in silhouette, on 2,000
  rows.
- `precision`, `recall` and `f1` are macro averages, as is `auroc` with more than two classes.
- `group_gap`: that of the column where it is largest. The record has each group's accuracy.

The scorer `boosted_trees` has no early stopping, `linear` takes one-hot categories and scaled
numbers, and `xgboost` has 100 trees of depth 4.
"""
