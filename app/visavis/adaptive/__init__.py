"""Adaptive procedures, as functions of a pool and the answers so far. No SQL."""
