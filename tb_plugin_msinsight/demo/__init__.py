"""Small real trainings in NumPy, recorded through the collector, for `msinsight demo`."""
