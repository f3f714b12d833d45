"""Statistics on arrays. Nothing here knows of paradigms, files or the database."""
