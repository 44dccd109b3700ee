"""One module for each family of formats. Each reads a table as batches of `RawTable`."""
