"""Evidence about a method: the contract checks and the audit."""
