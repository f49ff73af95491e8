"""What went wrong with a training, read off what it recorded."""
