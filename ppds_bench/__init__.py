"""A benchmark for differentially private data synthesis.

The command line is the public interface. No Python name is public yet.
"""

__all__: list[str] = []
