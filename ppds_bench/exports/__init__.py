"""What a data holder hands out, and more samples from it."""
