"""The relief as two images that are packed into the .blend."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import bpy
import numpy as np
from bpy.types import Image

from ...core.arrays import Floats
from ..blender.storage import PREFIX

_WHITE = 2**16 - 1
LEVEL = 2**15 / _WHITE  # the value of flat skin
MILLIMETRES = 8.0  # from black to white
_STEP = 8  # of 16 bits: a thousandth of a millimetre. Finer steps would only keep the file from compressing


def packed_picture(heights: Floats, name: str) -> Image:
    """heights: (H, W, 3), in mm."""
    steps = np.rint(heights * np.float32(_WHITE / MILLIMETRES / _STEP))
    pixels = np.ones((*heights.shape[:2], 4), np.float32)
    pixels[..., :3] = LEVEL + steps * np.float32(_STEP / _WHITE)
    scratch: Any = bpy.data.images.new(name, *heights.shape[1::-1], float_buffer=True, is_data=True)
    try:
        scratch.pixels.foreach_set(pixels.ravel())
        # Packed as it is, it would be an EXR of twenty times the size.
        with TemporaryDirectory() as folder:
            scratch.file_format = "PNG"
            scratch.save(filepath=(path := str(Path(folder, "relief.png"))))
            image: Any = bpy.data.images.load(path)
            image.pack()
    finally:
        bpy.data.images.remove(scratch)
    image.name, image.colorspace_settings.is_data = f"{PREFIX} {name}", True
    image.filepath_raw = image.packed_files[0].filepath = f"//{name}.png"
    image.use_half_precision = False  # EEVEE would show the steps
    return image
