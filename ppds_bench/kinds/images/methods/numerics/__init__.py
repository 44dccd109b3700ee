"""The methods' estimators and solvers."""
