"""Pages for one paradigm's own instruments. No study depends on them."""
