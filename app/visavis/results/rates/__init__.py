"""Rates, reaction times, d′ and confusions: by observer, and against a condition."""
