"""Reads a growing file of framed events quickly, whatever their format.

`frames` finds and verifies the records of a buffer, `scanner` walks a file and steps over
damage, `plain` and `bulk` decode scalars by the thousand, the latter with what `templates` learns
of each `layout`, and `media` indexes histograms and pictures likewise. `ahead` has idle cores work
on the next chunks, and `reader` joins them all.
"""
