"""MindSpore's summary and lineage files."""
