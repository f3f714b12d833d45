"""A study's stored trials, read for the experimenter: datasets, fits, quality and the inspector."""
