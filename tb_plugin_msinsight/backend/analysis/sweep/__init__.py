"""What a set of runs says about their hyperparameters."""
