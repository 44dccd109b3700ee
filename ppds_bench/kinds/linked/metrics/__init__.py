"""The metrics, attacks and pictures of linked tables.

- `children`: the TVD of a parent's exact number of rows.
- `parent_child`: the TVD of pairs of a parent's column and a child's.
- `transitions`: the TVD of a column's value together with the next row's.
- `gaps`: the TVD of the times between rows, in 20 equal shares of the real ones and a bin for 0.
- `autocorrelation`: the mean error of a number's correlation with its value 1 to 5 rows later.
- `window_mmd`, `window_pearson`, `window_kendall` and `window_cosine` compare windows: a series's
  first values, as many as its median length, from 2 to 24.
- `levenshtein`: the error of the mean edit distance between two parents' sequences of series, of up
  to 50 rows.
- `trips`: the Jensen–Shannon divergence, in bits, of a trace's first and last cell on a 6 × 6 grid.
  `trip_lengths` is the same of the distance travelled, in 20 bins.
- `range_queries`: the mean relative error of the share of traces that enter each of 200 random
  rectangles, with a floor of 1%.
- `popularity`: Kendall's τ of the visits to the cells of a 20 × 20 grid.
- `next_event`: the accuracy on real people of guessing a row's series from the two before.
- `linkage` links two halves if one synthetic person is among the five nearest to both.
- `trajectories` shows each series's median and quartiles, at a parent's first row, second and so
  on. `survival` shows the Kaplan–Meier curve of each declared Cox model, or else the time from a
  first row to the last. `density_map` shows where a trace's points lie, without a map server.
"""
