"""Observers side by side, trial by trial: agreement, and the ranking of models."""
