"""Shaded strips with painted lines, which set the light and viewpoint priors at odds."""
