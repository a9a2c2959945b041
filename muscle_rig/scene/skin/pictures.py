"""The relief as two images that are packed into the .blend."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats
from ..blender.storage import PREFIX

_WHITE = 2**16 - 1
LEVEL = 2**15 / _WHITE  # the value of flat skin
MILLIMETRES = 8.0  # from black to white
_STEP = 8  # of 16 bits: a thousandth of a millimetre. Finer steps would only keep the file from compressing


def as_png(heights: Floats) -> bytes:
    """heights: (H, W, 3), in mm. Blender would pack them as an EXR of twenty times the size."""
    steps = np.rint(heights * np.float32(_WHITE / MILLIMETRES / _STEP))
    pixels = np.ones((*heights.shape[:2], 4), np.float32)
    pixels[..., :3] = LEVEL + steps * np.float32(_STEP / _WHITE)
    scratch: Any = bpy.data.images.new(PREFIX, *heights.shape[1::-1], float_buffer=True, is_data=True)
    try:
        scratch.pixels.foreach_set(pixels.ravel())
        scratch.file_format = "PNG"
        with TemporaryDirectory() as folder:
            scratch.save(filepath=str(path := Path(folder, "relief.png")))
            return path.read_bytes()
    finally:
        bpy.data.images.remove(scratch)
