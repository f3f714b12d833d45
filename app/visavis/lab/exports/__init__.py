"""A study as files."""
