"""Plans, accounting, the ledger and the mechanisms: the only place that draws privacy noise."""
