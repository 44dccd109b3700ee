"""The SoK's tuning and selection protocol, run over many cells."""
