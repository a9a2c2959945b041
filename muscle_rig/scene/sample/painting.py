"""Paints the sample face's brows, lips and eyes as images, which Solid shading can show as well as a render."""

import bpy
import numpy as np
from bpy.types import Material, Object

from ...core.arrays import Floats
from ...core.face.sample_head import PARTS, Head
from ..face.sample_face import EYE_COLOURS, LIP_COLOUR, from_pupil

_PIXELS = 384
_UV_MAP = "Paint"  # its own, since both brows share their pixels
# The skin's image has a brow, seen from the front, above a strip that goes from the skin's colour to the lips'.
_BROW_LOW, _BROW_SIZE, _STRIP = np.array([0.0, -0.012]), 0.07, 0.1
_SQUARE = 0.01 * np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
_BROW_DEPTH = 0.03  # skin further back has none
_BROW_X = 0.008, 0.013, 0.03, 0.043, 0.058
_BROW_Z = 0.0155, 0.0165, 0.0205, 0.0205, 0.0145
_BROW_HALF_WIDTHS = 0.0002, 0.0036, 0.0034, 0.0027, 0.0002
_SKIN_COLOUR = (0.68, 0.42, 0.31)  # Solid shading is dim
_HAIR_COLOUR = (0.035, 0.018, 0.01)
_HAIR_SPACING = 0.00035


def paint(face: Object, head: Head) -> None:
    mesh, corners = face.data, head.vertices[head.quads]
    on_brow = (np.stack([np.abs(corners[..., 0]), corners[..., 2]], axis=-1) - _BROW_LOW) / _BROW_SIZE
    # Each polygon needs some area, or anisotropic filtering speckles it.
    on_strip = np.dstack([head.lips[head.quads], np.full(head.quads.shape, _STRIP / 2)]) + _SQUARE
    is_brow = ((corners[..., 1] < _BROW_DEPTH) & (on_brow[..., 1] > 1.5 * _STRIP)).all(axis=1)
    uvs = np.where(is_brow[:, None, None], on_brow, on_strip)
    is_eye = np.isin(head.parts, [PARTS.index("left eye"), PARTS.index("right eye")])
    uvs[is_eye] = 0.5 + from_pupil(head)[head.quads[is_eye]][..., ::2] / 2
    mesh.uv_layers.active = mesh.uv_layers.new(name=_UV_MAP)  # the one that Solid shading uses
    mesh.uv_layers.active.uv.foreach_set("vector", uvs.astype(np.float32).ravel())
    v, u = (np.indices((_PIXELS, _PIXELS)) + 0.5) / _PIXELS
    _use_image(mesh.materials[PARTS.index("skin")], _skin(u, v))
    _use_image(mesh.materials[PARTS.index("left eye")], _eye(2 * u - 1, 2 * v - 1))


def _skin(u: Floats, v: Floats) -> Floats:
    x, z = _BROW_LOW[0] + _BROW_SIZE * u, _BROW_LOW[1] + _BROW_SIZE * v
    above = z - np.interp(x, _BROW_X, _BROW_Z)
    cover = (1.15 - (above / np.interp(x, _BROW_X, _BROW_HALF_WIDTHS)) ** 2).clip(0, 1)
    cover *= np.interp(x, (*_BROW_X[:2], *_BROW_X[-2:]), (0, 1, 1, 0)) ** 0.5
    # Hairs stand up beside the nose, and lie outward further on.
    across = (x - above * np.interp(x, _BROW_X[1::2], (0.4, 2.5))) / _HAIR_SPACING
    hairs = np.interp(across, np.arange(256), np.random.default_rng(0).uniform(0.6, 1.5, 256))
    shares = np.where(v < _STRIP, np.interp(u, (0.1, 0.9), (0, 1)), (cover * hairs).clip(0, 0.97))[..., None]
    return (1 - shares) * _SKIN_COLOUR + shares * np.where(v[..., None] < _STRIP, LIP_COLOUR[:3], _HAIR_COLOUR)


def _eye(x: Floats, z: Floats) -> Floats:
    channels = np.transpose(list(EYE_COLOURS.values()))[:3]
    return np.stack([np.interp(np.hypot(x, z), list(EYE_COLOURS), channel) for channel in channels], axis=-1)


def _use_image(material: Material, colours: Floats) -> None:
    """In place of all else that colours it. colours: linear, (H, W, 3)."""
    image = bpy.data.images.new(material.name, _PIXELS, _PIXELS)
    encoded = np.where(colours < 0.0031308, 12.92 * colours, 1.055 * colours ** (1 / 2.4) - 0.055)  # sRGB
    image.pixels.foreach_set(np.dstack([encoded, np.ones(colours.shape[:2])]).astype(np.float32).ravel())
    image.pack()
    tree = material.node_tree
    for node in [node for node in tree.nodes if node.type not in ("BSDF_PRINCIPLED", "OUTPUT_MATERIAL")]:
        tree.nodes.remove(node)
    shader, texture = next(n for n in tree.nodes if n.type == "BSDF_PRINCIPLED"), tree.nodes.new("ShaderNodeTexImage")
    texture.image, texture.extension, texture.location = image, "EXTEND", (-600, 300)
    tree.links.new(texture.outputs["Color"], shader.inputs["Base Color"])
    uvs = tree.nodes.new("ShaderNodeUVMap")
    uvs.uv_map, uvs.location = _UV_MAP, (-800, 300)
    tree.links.new(uvs.outputs[0], texture.inputs["Vector"])
    tree.nodes.active = texture
