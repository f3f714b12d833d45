"""People and model observers take the same trials, and are compared trial by trial."""
