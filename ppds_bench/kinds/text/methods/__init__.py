"""The methods for text, and the parts that they share."""
