"""Results as matplotlib figures: one path for pages, files and the report."""
