"""Alignments in Gabor arrays, after Blusseau, Carboni, Maiche, Morel and Grompone von Gioi (2015).

Importing this loads the detector alone, to keep `visavis detect` quick to start. Images are in
`.images`, and the experiment in `.paradigm`. Most commands import that, so its modules name
`scipy.spatial` and `scipy.sparse` in full, and SciPy loads them when they are first used.
"""

from visavis_stimuli.alignments.detector import MAX_CHAINS, Detection, detect, detect_all
from visavis_stimuli.alignments.graph import MAX_ELEMENTS

__all__ = ["MAX_CHAINS", "MAX_ELEMENTS", "Detection", "detect", "detect_all"]
