"""Files behind a URL, through fsspec. Readers reach them by way of `formats/files.py`."""
