"""What the collector knows of PyTorch. These modules import it."""
