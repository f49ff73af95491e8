"""File formats: the only place that knows a vendor's layout."""
