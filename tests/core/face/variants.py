"""The same face as other tools and other artists would have made it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array, eye_array, identity, vstack
from scipy.spatial.transform import Rotation

import heads
from muscle_rig.core.face.model import Face
from muscle_rig.core.geometry.surface import Surface, unit
from muscle_rig.core.geometry.winding import pieces, sides


def dense_keys(face):
    return face.keys.toarray().reshape(len(face.key_names), -1, 3).astype(float)


def rekeyed(face, keys):
    names = tuple(f"Key {number + 1}" for number in range(len(keys)))
    return replace(face, keys=csr_array(np.reshape(keys, (len(keys), -1)).astype(np.float32)), key_names=names)


def key(face, name):
    return face.key(face.key_names.index(name))


def only(face, wanted):
    return rekeyed(face, [face.key(index) for index, name in enumerate(face.key_names) if wanted(name)])


def keyed_mesh(points, triangles, keys):
    return rekeyed(Face(points, np.array(triangles), None, (), csr_array((len(points), 0)), ()), keys)


def warped(face, warp):
    neutral = warp(face.neutral)
    return rekeyed(replace(face, neutral=neutral), [warp(face.neutral + move) - neutral for move in dense_keys(face)])


def moved(face, seed, scale):
    """Turned, scaled and shifted, and rounded to single precision as Blender would."""
    random = np.random.default_rng(seed)
    turn, shift = Rotation.from_quat(random.normal(size=4)), random.normal(size=3) / 3
    return warped(face, lambda points: (scale * (turn.apply(points) + shift)).astype(np.float32).astype(float))


def blended(face, matrix, triangles):
    """New vertices as a sparse combination of the old."""
    mixed = replace(face, neutral=matrix @ face.neutral, triangles=triangles, skin_weights=matrix @ face.skin_weights)
    return replace(rekeyed(mixed, [matrix @ move for move in dense_keys(face)]), key_names=face.key_names)


def picked(face, vertices, triangles):
    return blended(face, csr_array(identity(len(face.neutral)))[vertices], triangles)


def cut(face, kept):
    """Only the triangles whose vertices are all kept. kept: (V,)."""
    vertices, triangles = np.unique(face.triangles[kept[face.triangles].all(1)], return_inverse=True)
    return picked(face, vertices, triangles.reshape(-1, 3))


def split(face, band):
    """Each band of the head has its own copies of its vertices, after the original ones."""
    count = len(face.neutral)
    bands = np.repeat((face.neutral[face.triangles, 0].mean(1) // band).astype(int), 3)
    corners = face.triangles.ravel()
    home = np.zeros(count, int)
    home[corners] = bands
    away = home[corners] != bands
    copies, numbers = np.unique(np.c_[corners, bands][away], axis=0, return_inverse=True)
    triangles = corners.copy()
    triangles[away] = count + numbers.ravel()
    return picked(face, np.r_[np.arange(count), copies[:, 0]], triangles.reshape(-1, 3))


def subdivided(face):
    count = len(face.neutral)
    sides = np.sort(face.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2))
    edges, numbers = np.unique(sides, axis=0, return_inverse=True)
    corners = np.c_[face.triangles, count + numbers.reshape(-1, 3)]
    same = csr_array(identity(count))
    matrix = csr_array(vstack([same, (same[edges[:, 0]] + same[edges[:, 1]]) / 2]))
    return blended(face, matrix, corners[:, [0, 3, 5, 3, 1, 4, 5, 4, 2, 3, 4, 5]].reshape(-1, 3))


def stylising(eye, mouth):
    """A warp, in metres, that doubles the eyes, and shrinks nose and mouth. eye: the left one's middle."""

    def warp(points):
        nose = (np.array(eye) * (0, 1, 1) + mouth) / 2 + (0, 0.006, 0)
        swellings = [
            (mouth, -0.4, 0.035),
            (nose, -0.5, 0.04),
            (eye, 0.9, 0.03),
            (np.array(eye) * (-1, 1, 1), 0.9, 0.03),
        ]
        shifts = [
            gain * (points - centre) * np.exp(-np.square((points - centre) / reach).sum(1, keepdims=True))
            for centre, gain, reach in swellings
        ]
        return points + sum(shifts)

    return warp


def with_eyes_shut(face):
    """The neutral blinks, and one key opens both eyes."""
    blink = sum(face.key(index) for index, name in enumerate(face.key_names) if "Blink" in name)
    others = dense_keys(only(face, lambda name: "eye" not in name))
    return rekeyed(replace(face, neutral=face.neutral + blink), [*others, -blink])


def boned(face, jaw_weights, head_weights):
    """A jaw bone in place of the jaw's keys."""
    weights = csr_array(np.c_[(1 - jaw_weights) * (1 - head_weights), jaw_weights, (1 - jaw_weights) * head_weights])
    keyed = only(face, lambda name: not name.startswith("jaw") and name != "mouthClose")
    return replace(keyed, skin_weights=weights, bone_names=("Bone", "Bone.001", "Bone.002"))


def sealed_mask():
    """MediaPipe's 468-vertex mask, in mm, with skin across eyes and mouth and a few hand-made keys."""
    path = heads.DATA / "mediapipe_canonical" / "canonical_face_model.obj"
    if not path.exists():
        pytest.skip(f"The MediaPipe mask is not part of this repository, and {path} is absent")
    rows = [line.split() for line in path.read_text().splitlines()]
    points = np.array([row[1:] for row in rows if row[:1] == ["v"]], float)[:, [0, 2, 1]] * (10, -10, 10)
    triangles = [[int(corner.split("/")[0]) - 1 for corner in row[1:]] for row in rows if row[:1] == ["f"]]
    x, _, z = points.T
    lips = (points[13, 2] + points[14, 2]) / 2
    beside = (np.abs(x) - 12).clip(0)
    lower = 0.5 + 0.5 * np.tanh((lips - z) / (0.5 + 0.6 * beside))
    keys = np.zeros((4, len(points), 3))
    keys[0] = lower[:, None] * (0, 5, -18)
    keys[1, :, 2] = 5 * np.exp(-(((z - 50) / 14) ** 2))
    for number, upper, under in (
        (2, [246, 161, 160, 159, 158, 157, 173], [7, 163, 144, 145, 153, 154, 155]),
        (3, [466, 388, 387, 386, 385, 384, 398], [249, 390, 373, 374, 380, 381, 382]),
    ):
        keys[number, upper] = points[under] - points[upper]
    return keyed_mesh(points, triangles, keys)


def joined(face, points, triangles):
    """With more vertices, which no key moves. The triangles may use the face's vertices too."""
    count = len(face.neutral)
    longer = csr_array(eye_array(count + len(points), count))
    whole = blended(face, longer, np.r_[face.triangles, np.reshape(triangles, (-1, 3)).astype(int)])
    return replace(whole, neutral=np.r_[face.neutral, points])


def shuffled(face, seed):
    """Returns the face with its vertices, triangles and keys in another order, and each old vertex's new number."""
    random = np.random.default_rng(seed)
    order = random.permutation(len(face.neutral))
    numbers = np.argsort(order)
    face = picked(face, order, numbers[random.permutation(face.triangles)][:, [1, 2, 0]])
    return rekeyed(face, random.permutation(dense_keys(face))), numbers


def flipped(face, share):
    reverse = np.random.default_rng(0).random((len(face.triangles), 1)) < share
    return replace(face, triangles=np.where(reverse, face.triangles[:, ::-1], face.triangles))


def littered(face):
    """Loose vertices near and far, triangles without area, and tiny fins that make edges non-manifold."""
    random = np.random.default_rng(0)
    count = len(face.neutral)
    bases = random.choice(face.triangles, 40, replace=False)
    a, b, c = face.neutral[bases.T]
    tips = (a + b) / 2 - 0.0002 * unit(np.cross(b - a, c - a))
    loose = face.neutral.mean(0) + random.normal(size=(30, 3)) * np.geomspace(0.01, 100, 30)[:, None]
    return joined(face, np.r_[tips, loose], np.r_[np.c_[bases[:, :2], count + np.arange(40)], bases[:, [0, 0, 1]]])


def tube(face, centre, radii, height):
    """With an upright elliptic tube about a point: a body, a coat or a hat."""
    angle, level = np.meshgrid(np.linspace(0, 2 * np.pi, 60, endpoint=False), np.linspace(-0.5, 0.5, 40))
    points = np.stack([np.cos(angle), np.sin(angle), level], -1).reshape(-1, 3) * (*radii, height) + centre
    here = len(face.neutral) + np.arange(len(points)).reshape(40, 60)
    beside = np.roll(here, -1, 1)
    return joined(face, points, np.stack([here[:-1], beside[:-1], beside[1:], here[:-1], beside[1:], here[1:]], -1))


def decimated(face, vertices):
    """The largest part, by Blender's Decimate modifier; each vertex takes the keys of the nearest original."""
    import bpy

    parts = pieces(sides(face.triangles), len(face.neutral))
    face = cut(face, parts == np.bincount(parts).argmax())
    mesh = bpy.data.meshes.new("Decimated")
    mesh.from_pydata(face.neutral.tolist(), [], face.triangles.tolist())
    # The original's vertex numbers would be blended, so the keys ride along as attributes instead.
    for number, move in enumerate(dense_keys(face)):
        mesh.attributes.new(f"key{number}", "FLOAT_VECTOR", "POINT").data.foreach_set("vector", move.ravel())
    obj = bpy.data.objects.new("Decimated", mesh)
    bpy.context.scene.collection.objects.link(obj)
    obj.modifiers.new("Decimate", "DECIMATE").ratio = vertices / len(face.neutral)
    light = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    keys = [[item.vector for item in light.attributes[f"key{number}"].data] for number in range(len(face.key_names))]
    points = np.array([vertex.co for vertex in light.vertices])
    result = keyed_mesh(points, [polygon.vertices[:] for polygon in light.polygons], np.array(keys))
    bpy.data.batch_remove([obj, mesh])
    return result


def bearded(face, length):
    """With cards that hang outward from the skin round the mouth. The face must lie as the procedural head does."""
    roots = face.neutral[heads.procedural_part_vertices()["skin"]]
    normals = Surface(face.neutral, face.triangles).vertex_normals()[: len(roots)]
    _, y, z = roots.T
    chosen = (z < -0.085) & (z > -0.115) & (y < 0) & (normals[:, 1] < -0.3)
    roots, tips = roots[chosen], roots[chosen] + length * unit(normals[chosen] + (0, 0, -1))
    across = np.array([0.001, 0, 0])
    points = np.stack([roots, tips + across, tips - across], 1).reshape(-1, 3)
    return joined(face, points, len(face.neutral) + np.arange(len(points)))
