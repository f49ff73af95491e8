"""Coverage-guided fuzzing of Insight's parsers with atheris: `python -m fuzz --help`."""
