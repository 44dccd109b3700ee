"""One folder for each kind of data, with all the code that knows it."""
