"""What the SoK's evaluation protocol fixes. The registry lists all else."""

CNN = "cnn"
"""The scorer whose learning rate is chosen on the selection split, and which leads the tables."""
RESNETS = ("resnet", "wide_resnet")
"""The scorers whose size follows the profile, and whose epoch that split chooses."""
SCREENING = ("mlp", "lda", "logistic_reg")
"""The scorers whose mean ranks a sweep's settings."""

SCENARIOS = ("non_private", "eps10", "eps1", "eps0.2", "half")
