"""`PrecisionDebugger`: records what goes into and comes out of each module and function."""
