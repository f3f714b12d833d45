"""The designs that come ready made, with what their sources report."""

from visavis_stimuli.alignments.design import AlignmentDesign
from visavis_stimuli.paradigm import Preset, Published, PublishedCurve

# Second-hand: from the repositories salkhan23/contour_integration, which digitised the paper's
# figure, and feziodoshi/dnn_contour_integration.
_FIELD_CURVES = (
    PublishedCurve(
        "Field et al. (1993), digitised",
        "turn_deg",
        ((0, 1.0), (15, 0.99), (30, 0.89), (45, 0.88), (60, 0.70), (75, 0.63)),
    ),
    PublishedCurve(
        "Another study, 108 people online",
        "turn_deg",
        ((15, 0.885), (30, 0.800), (45, 0.634), (60, 0.500), (75, 0.469)),
    ),
)

PRESETS = (
    Preset(
        "alignments-200",
        "Alignments among 200 elements",
        AlignmentDesign(sequences=4),
        built_in="at start",
        published=Published(subjects=12, rate=0.65, mean_rt_s=11.8),
    ),
    Preset(
        "alignments-100",
        "Alignments among 100 elements",
        AlignmentDesign(elements=100, frequency=0.12),
        built_in="at start",
        published=Published(subjects=10, rate=0.80, mean_rt_s=6.7),
    ),
    Preset(
        "alignments-600",
        "Alignments among 600 elements",
        AlignmentDesign(elements=600, frequency=0.12),
        built_in="at start",
        published=Published(subjects=10, rate=0.69, mean_rt_s=6.8),
    ),
    Preset(
        "alignments-curved",
        "Curved paths",
        AlignmentDesign(
            lengths=[6, 9, 12], jitters_deg=[0, 15, 30], repeats=[3], turns_deg=[0, 15, 30, 45, 60]
        ),
    ),
    Preset(
        "alignments-brief",
        "Alignments shown briefly, then masked",
        AlignmentDesign(presentation_ms=200, mask_ms=300),
    ),
    Preset(
        "alignments-jittered",
        "Alignments with jittered positions",
        AlignmentDesign(position_jitter=0.15, spacing_jitter=0.25),
    ),
    Preset(
        "alignments-yes-no",
        "Is there an alignment? Yes or no",
        AlignmentDesign(task="yes/no", repeats=[4, 4, 4, 4, 4, 2]),
    ),
    Preset(
        "alignments-adaptive",
        "A threshold for alignments, in 60 adaptive trials",
        AlignmentDesign(
            order="adaptive",
            adaptive_trials=60,
            lengths=[4, 5, 6, 7, 8],
            jitters_deg=[9, 15, 22.5, 30, 45, 60, 90],
            repeats=[14, 14, 14, 14, 10, 8, 6],
        ),
    ),
    Preset(
        "field-1993",
        "Contours in two intervals, after Field, Hayes and Hess (1993)",
        AlignmentDesign(
            task="intervals",
            layout="grid",
            elements=256,
            frequency=0.125,
            lengths=[12],
            jitters_deg=[0],
            repeats=[20],
            turns_deg=[0, 15, 30, 45, 60, 75],
            presentation_ms=1000,
        ),
        published=Published(curves=_FIELD_CURVES),
    ),
)
