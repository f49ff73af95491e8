"""A log directory as one HTML file that needs no server."""
