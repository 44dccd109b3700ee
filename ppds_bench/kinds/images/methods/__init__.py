"""The methods for images, one to a file, and the networks that they share."""
