"""Planning a study before recruiting: its power and precision, by simulation."""
