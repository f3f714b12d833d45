"""The conditions that an alignment study exports, and the curves drawn against them."""

from visavis_stimuli.paradigm import Column, Curve

COLUMNS = (
    Column("n", "Target length", "The number of elements in the target."),
    Column(
        "jitter_deg",
        "Orientation jitter",
        "Each target element is turned from the path by a uniform angle of up to this much "
        "either way.",
        "deg",
    ),
    Column(
        "target_log10_nfa",
        "Target's log₁₀ NFA",
        "The base-10 logarithm of the number of false alarms (NFA) of the target's own "
        "elements, whether or not the detector finds them. Lower is less likely by accident; "
        "below 0 is significant. With no target, it is that of the one taken out.",
    ),
    Column(
        "turn_deg",
        "Turning angle",
        "The size of the path's turn at each inner element, left or right at random.",
        "deg",
    ),
    Column("elements", "Elements", "The number of patches in the image, target included."),
    Column(
        "tilt_deg",
        "Angle to the path",
        "0 for a snake, whose elements lie along the path; 90 for a ladder, whose elements lie "
        "across it.",
        "deg",
    ),
    Column("patch_contrast", "Contrast", "A patch's peak, as a share of mid-grey's pixel value."),
    Column("presentation_ms", "Presentation time", "How long each image was to stay.", "ms"),
    Column(
        "target_present",
        "Target present",
        "1 if the image has a target. If 0, the other conditions describe the one taken out.",
    ),
)
CONDITION_COLUMNS = tuple(each.name for each in COLUMNS if each.name != "target_log10_nfa")
CURVES = (
    Curve("jitter_deg"),
    Curve("n"),
    Curve("turn_deg", split_by=("tilt_deg",)),
    *map(Curve, ("elements", "tilt_deg", "patch_contrast", "presentation_ms")),
    Curve("target_log10_nfa", bins=10),
)
