"""Stand-ins for MindSpore's recorders and monitors. None of them imports MindSpore."""
