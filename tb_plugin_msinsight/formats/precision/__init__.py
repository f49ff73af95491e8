"""Precision dumps and configuration packs, in the layouts of msprobe."""
