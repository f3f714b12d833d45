"""Egg or saddle line drawings, which measure the prior that surfaces are seen from above."""
