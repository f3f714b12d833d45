"""The three line drawings, as the picture and the observer both know them."""

BULGE_ANGLE_DEG = {"A": 90, "B": 60, "C": 120}
"""The angle between the directions in which a figure's two pairs of contours bulge."""
