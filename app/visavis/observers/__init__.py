"""Observers that are not people: models, and simulated subjects."""
