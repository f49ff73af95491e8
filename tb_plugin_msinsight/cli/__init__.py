"""The command line: one thin module per command, over the store and the analysis."""
