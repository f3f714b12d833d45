"""Shaded strips, which measure the prior that light comes from above and to the left."""
