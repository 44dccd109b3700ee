"""The last part of scoring: each metric is given its arrays, and its result is stored."""
