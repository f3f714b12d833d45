"""Heavy work."""
