"""Images as files."""

import io
import zlib

from PIL import Image

from visavis_stimuli.paradigm import Picture


def encode_png(image: Picture) -> bytes:
    """8-bit, with no colour or text chunks, so a browser shows the levels as they are."""
    file = io.BytesIO()
    # On these pictures run-length coding is several times as fast as the default, and as small.
    Image.fromarray(image).save(file, "PNG", compress_type=zlib.Z_RLE)
    return file.getvalue()
