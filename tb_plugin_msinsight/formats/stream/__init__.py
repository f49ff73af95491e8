"""Reads a growing file of framed events quickly, whatever their format.

`frames` finds and verifies the records of a buffer, `scanner` walks a file and steps over
damage, `bulk` decodes scalars by the thousand, and `reader` joins the three.
"""
