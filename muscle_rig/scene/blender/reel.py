"""Vectors for each frame of a shot, compressed in the .blend, which nodes can read without the add-on.

A reel is a node group that finds a frame's line in a packed PNG. Each such picture is a page of a few frames, so
neither playing a frame nor replacing one touches the rest. Neither is ever changed once it is in use.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Image, NodeSocket, NodeTree

from ...core.arrays import Ints
from ...core.cache import scanlines
from ...core.cache.rounding import BASE, Rounded
from ...core.formats import DAMAGE
from . import storage
from .meshes import vertices
from .nodes import Nodes

FRAMES_A_PAGE = 16
MOST_NUMBERS = 490_000  # in a line: each may take two columns, and a PNG has at most a million
_NEAR = 8  # pages
_PAGES, _FRAMES, _START = "Pages", "Frames", "Start"  # nodes


@dataclass(frozen=True)
class Page:
    lines: Sequence[Sequence[Rounded]]  # each of one list of vectors, or two
    frames: Ints
    frame_lines: Ints
    notes: bytes  # for the add-on alone


@dataclass(frozen=True)
class Line:
    picture: NodeSocket
    width: NodeSocket
    place: NodeSocket  # different for each line of a reel; 0 if there is none
    steps: Sequence[NodeSocket]  # of its lists


class ReelNodes(Nodes):
    def line(self, reel: NodeTree, frame: NodeSocket) -> Line:
        picture, width, entry = self.node("GeometryNodeGroup", {"Frame": frame}, node_tree=reel).node.outputs
        place, *steps = self.parts(entry)
        return Line(picture, width, place, steps)

    def listed(self, line: Line, lengths: Sequence[int], which: int, number: NodeSocket) -> NodeSocket:
        """A vector of one of the line's lists."""
        starts = scanlines.columns(np.repeat(lengths, 2).tolist())[2 * which :][:2].tolist()
        low, high = (self._pixel(line, start, number) for start in starts)
        both = self.vector("MULTIPLY_ADD", high, (BASE,) * 3, low)
        is_wide = self.math("GREATER_THAN", line.width, starts[1])
        return self.scaled(self.switch(is_wide, low, both, "VECTOR"), line.steps[which])

    def is_sound(self, line: Line) -> NodeSocket:
        """Whether there is one, and its first pixel is 0: not if the picture is lost, or its colours were converted."""
        point = self.node("GeometryNodePoints", {"Count": 1})
        first = self.sample(point, self.vector("LENGTH", self._pixel(line, 0, 0)), 0, "FLOAT")
        return self.math("LESS_THAN", first, 0.5)

    def _pixel(self, line: Line, start: int, number: NodeSocket | int) -> NodeSocket:
        column = self.combined(self.math("DIVIDE", 1, line.width), 0, 0)
        first = self.combined(self.math("DIVIDE", start + 0.5, line.width), self.math("FRACT", line.place), 0)
        spot = self.vector("MULTIPLY_ADD", number, column, first) if number else first
        colour = self.node("GeometryNodeImageTexture", {"Image": line.picture, "Vector": spot}, interpolation="Closest")
        unrounded = self.vector("MULTIPLY_ADD", colour, (scanlines.WHITE,) * 3, (0.5 - scanlines.ZERO,) * 3)
        return self.vector("FLOOR", unrounded)


def new_reel() -> NodeTree:
    tree: Any = bpy.data.node_groups.new(f"{storage.PREFIX} reel", "GeometryNodeTree")
    tree.interface.new_socket("Frame", socket_type="NodeSocketFloat")
    for name, kind in ("Picture", "Image"), ("Width", "Int"), ("Entry", "Vector"):
        tree.interface.new_socket(name, in_out="OUTPUT", socket_type=f"NodeSocket{kind}")
    nodes, frame = Nodes(tree), tree.nodes.new("NodeGroupInput").outputs["Frame"]
    table = nodes.held(storage.cloud("frames", np.zeros((1, 3))), _FRAMES)
    entry = nodes.position(table, nodes.math("SUBTRACT", frame, nodes.constant(0, _START)))
    page = nodes.math("SUBTRACT", nodes.math("CEIL", nodes.parts(entry)[0]), 1)
    picture = nodes.node("GeometryNodeIndexSwitch", {0: page}, data_type="IMAGE", name=_PAGES)
    nodes.finish(picture, nodes.node("GeometryNodeImageInfo", {"Image": picture}, "Width"), entry)
    return tree


def reel_in(tree: Any) -> NodeTree | None:
    """None if it, or its mesh, was deleted."""
    reel = next((node.node_tree for node in tree.nodes if node.type == "GROUP"), None)
    return reel if reel and reel.get(_FRAMES) else None


def with_pages(tree: Any, pages: Mapping[int, Page | None]) -> NodeTree:
    """A copy of a tree that reads a reel. pages: by number; None takes one out."""
    try:
        files = {number: _png(page) for number, page in pages.items() if page}
    except DAMAGE as error:
        raise storage.DamagedError from error
    earlier: Any = reel_in(tree)
    reel = earlier.copy()
    switch, places = reel.nodes[_PAGES], {number: at for at, number in enumerate(reel.get("pages", ()))}
    for number, page in pages.items():
        place = places.setdefault(number, len(places))
        if place == len(switch.index_switch_items):
            switch.index_switch_items.new()
        switch.inputs[1 + place].default_value = page and _picture(page, files[number])
    if pages:
        _enter(reel, pages, places)
        reel["pages"] = list(places)
    copy = tree.copy()
    for node in (node for node in copy.nodes if node.type == "GROUP"):
        node.node_tree = reel
    return copy


def pictures(tree: NodeTree) -> dict[int, Image]:
    """By the page's number, ascending."""
    sockets, numbers = _sockets(tree)
    found = {number: socket.default_value for number, socket in zip(numbers, sockets[1:])}
    return {number: found[number] for number in sorted(found) if _is_readable(found[number])}


def picture_of(tree: NodeTree, number: int) -> Image | None:
    sockets, numbers = _sockets(tree)
    picture = sockets[1 + numbers.index(number)].default_value if number in numbers else None
    return picture if _is_readable(picture) else None


def free_far_pages(tree: NodeTree, number: int) -> None:
    """Blender keeps every page that it has played, at 20 bytes a pixel."""
    for own, picture in pictures(tree).items():
        if abs(own - number) > _NEAR and picture.has_data:
            picture.buffers_free()


def lines_of(picture: Image) -> list[list[Rounded]] | None:
    """None if it was unpacked, and the file is lost or changed."""
    try:
        path = Path(bpy.path.abspath(picture.filepath, library=picture.library))
        png: Any = picture.packed_file.data if picture.packed_file else path.read_bytes()
        lines, steps = scanlines.lines_of(png), iter(picture["steps"])
        pairs = (zip_longest(line[::2], line[1::2], fillvalue=b"") for line in lines)
        return [
            [Rounded(low, b"" if scanlines.is_blank(high) else high, next(steps)) for low, high in line]
            for line in pairs
        ]
    except (*DAMAGE, StopIteration):
        return None


def _sockets(tree: NodeTree) -> tuple[Any, list[int]]:
    """The switch's inputs; and the number of the page in each, after the first."""
    reel: Any = reel_in(tree)
    return (reel.nodes[_PAGES].inputs, list(reel.get("pages", ()))) if reel else ([], [])


def _is_readable(picture: Image | None) -> bool:
    return picture is not None and "notes" in picture and bool(picture.packed_file or lines_of(picture))


def _png(page: Page) -> bytes:
    """Each list's low run and then its high one. The last is left out if no line needs it, which halves the memory."""
    blanks = [scanlines.deflated(0 * scanlines.inflated(vectors.low)) for vectors in page.lines[0]]
    lines = [[run for own, blank in zip(line, blanks) for run in (own.low, own.high or blank)] for line in page.lines]
    return scanlines.png_of(lines if any(line[-1].high for line in page.lines) else [line[:-1] for line in lines])


def _picture(page: Page, png: bytes) -> Image:
    content_id = hashlib.sha256(png + page.notes).hexdigest()[:16]
    picture = storage.packed_picture(png, f"page_{content_id}")
    picture["content_id"], picture["notes"] = content_id, page.notes
    picture["steps"] = [vectors.step for line in page.lines for vectors in line]
    return picture


def _enter(reel: Any, pages: Mapping[int, Page | None], places: Mapping[int, int]) -> None:
    """A point for each frame: the place of its page plus the height of its line, and then the line's steps."""
    start, end = FRAMES_A_PAGE * min(places), FRAMES_A_PAGE * (max(places) + 1)
    entries, first = np.zeros((end - start, 3), np.float32), reel.nodes[_START].outputs[0]
    if "pages" in reel:
        earlier = vertices(reel[_FRAMES])
        entries[int(first.default_value) - start :][: len(earlier)] = earlier
    for number in pages:
        entries[FRAMES_A_PAGE * number - start :][:FRAMES_A_PAGE] = 0
    for number, page in ((number, page) for number, page in pages.items() if page):
        for frame, line in zip(page.frames, page.frame_lines):
            place = places[number] + 1 - (line + 0.5) / len(page.lines)
            entries[frame - start, : 1 + len(page.lines[line])] = place, *(own.step for own in page.lines[line])
    first.default_value, reel[_FRAMES] = start, storage.cloud("frames", entries)
    reel.nodes[_FRAMES].inputs["Object"].default_value = storage.holder(reel[_FRAMES])
