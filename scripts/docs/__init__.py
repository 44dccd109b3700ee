"""The docs' tables and pictures, made from the records in results/."""
