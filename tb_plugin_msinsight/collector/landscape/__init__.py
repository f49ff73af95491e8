"""Loss landscapes, computed by one core for both frameworks."""
