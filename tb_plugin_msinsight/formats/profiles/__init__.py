"""Profilers' output. Each format reads one rank's capture into a Profile."""
