"""A study from the experimenter's own files: a folder or a zip of images, with a table."""
