"""Chrome traces in the conventions of PyTorch's profiler, which ours follows."""
