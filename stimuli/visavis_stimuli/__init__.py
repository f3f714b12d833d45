"""Stimuli and model observers. Each folder with a `paradigm.py` is one kind of experiment."""
