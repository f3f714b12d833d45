"""The experimenter's own images, with a table of trials."""
