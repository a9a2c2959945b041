"""The frame store's pages. Each has a line for every pose of its frames, and their index as its notes."""

import io
import zlib
from collections.abc import Sequence

import bpy
from bpy.types import Image

from ...core.cache.formats import FRAMES
from ...core.cache.index import FrameIndex
from ...core.cache.rounding import Rounded
from ...core.formats import DAMAGE
from ..blender import storage
from ..blender.reel import Page
from ..session import session


def new_page(index: FrameIndex, lines: Sequence[Sequence[Rounded]]) -> Page:
    """index: as `FrameIndex.part` gives it. lines: for each slot, the checked vertices and the offsets."""
    FRAMES.save(file := io.BytesIO(), index)
    return Page(lines, index.frames, index.frame_slots, zlib.compress(file.getbuffer(), 4))


def index_of(picture: Image, version: int) -> FrameIndex:
    key = picture["content_id"]
    if key not in session.page_indexes:
        try:
            remember(key, FRAMES.load(io.BytesIO(zlib.decompress(picture["notes"])), version))
        except (*DAMAGE, zlib.error) as error:
            raise storage.DamagedError from error
    return session.page_indexes[key]


def remember(key: str, index: FrameIndex) -> None:
    if len(session.page_indexes) > 2 * len(bpy.data.images):
        in_use = {image.get("content_id") for image in bpy.data.images}
        session.page_indexes = {key: kept for key, kept in session.page_indexes.items() if key in in_use}
    session.page_indexes[key] = index
