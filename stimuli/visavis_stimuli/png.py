"""Images as files."""

import io
import struct
import zlib

from PIL import Image

from visavis_stimuli.paradigm import Picture

_EMPTY_CHUNK_BYTES = 12


def encode_png(image: Picture) -> bytes:
    """8-bit, with no colour or text chunks, so a browser shows the levels as they are."""
    file = io.BytesIO()
    # On these pictures run-length coding is several times as fast as the default, and as small.
    Image.fromarray(image).save(file, "PNG", compress_type=zlib.Z_RLE)
    return file.getvalue()


def padded_png(png: bytes) -> bytes:
    """The same image, up to an eighth longer, so that a target's size is nearly always its foil's.

    The padding is a private chunk before the last one, which readers skip.
    """
    least = len(png) + _EMPTY_CHUNK_BYTES
    length = -least % 2 ** (least.bit_length() - 4)
    body = b"paDd" + bytes(length)
    chunk = struct.pack(">I", length) + body + struct.pack(">I", zlib.crc32(body))
    return png[:-_EMPTY_CHUNK_BYTES] + chunk + png[-_EMPTY_CHUNK_BYTES:]
