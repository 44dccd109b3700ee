"""Public networks that turn an image into a vector of features. None of them is trained here."""
