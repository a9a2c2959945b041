"""Whether a character is made worse than its sculpt, by Blender's own meshes and overlap test."""

from typing import NamedTuple

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

import characters as c
from muscle_rig.scene.playback import display
from muscle_rig.scene.rig.rigged import load_rigged, own_parts
from sample_scenes import rigify_face
from sample_scenes.objects import activate

MOST_CHANGE, MOST_CROSSINGS = 15, 5  # per cent


class Verdict(NamedTuple):
    change: float  # of the pose, per cent
    crossings: float  # added, per cent of those of the sculpt, or of 200
    flipped: int  # triangles of over a square millimetre

    @property
    def is_worse(self):
        return self.change > MOST_CHANGE or self.crossings > MOST_CROSSINGS or self.flipped > 0


def built(face, quality):
    """Returns the face that got the rig, living and without wrinkles."""
    activate(face)
    bpy.ops.muscle_rig.build(quality=quality)
    face = bpy.context.view_layer.objects.active
    face.muscle_rig.preset = "LIVING"
    face.muscle_rig.wrinkles = face.muscle_rig.inertia = face.muscle_rig.sticky_lips = 0
    return face


def poses_of(face):
    """By name, the largest first: each makes a pose, or takes it back if given False."""
    if face.data.shape_keys:
        model = load_rigged(face).built.rig.survey.face
        own = [name for name in c.keys_of(face).keys()[1:] if model.key(model.key_names.index(name)).any()]
        names = sorted(own, key=lambda name: -np.linalg.norm(model.key(model.key_names.index(name)), axis=1).sum())
        return {name: lambda is_on, name=name: c.set_keys(own_parts(face), **{name: float(is_on)}) for name in names}
    rig = face.find_armature()
    if "jaw_master" in rig.pose.bones:
        poses = {name: own for name, own in rigify_face.POSES.items() if own}
        return {
            name: lambda is_on, own=own: rigify_face.pose(rig, own if is_on else {}, 1) for name, own in poses.items()
        }
    return _bone_poses(face, rig)


def _bone_poses(face, rig):
    """The jaw is turned, and the next four bones that carry most of the face are raised by 4 mm."""
    rigged = load_rigged(face)
    survey, to_rig = (
        rigged.built.rig.survey,
        np.linalg.solve(rig.matrix_world, rigged.to_world(bpy.context.evaluated_depsgraph_get())),
    )
    carried = survey.face.skin_weights[rigged.built.rig.moved].sum(axis=0) * (survey.jaw.bone_weights < 0.5)
    names = [survey.face.bone_names[n] for n in (survey.jaw.bone_weights.argmax(), *np.argsort(-carried)[:4])]

    def posing(name, is_on):
        bone = rig.pose.bones[name]
        across, _, up = (np.linalg.solve(bone.bone.matrix_local, to_rig)[:3, :3]).T
        bone.rotation_mode, bone.location = "AXIS_ANGLE", 4 * up * is_on * (name != names[0])
        bone.rotation_axis_angle = 0.25 * is_on * (name == names[0]), *across

    return {name: lambda is_on, name=name: posing(name, is_on) for name in names}


def plain_and_simulated(face):
    """The vertices of all its parts, at the scene's first frame."""
    bpy.ops.muscle_rig.simulate(frame_start=1, frame_end=1)
    shapes = []
    for influence in 0, 1:
        display.set_influence(face, influence)
        bpy.context.scene.frame_set(1)
        shapes.append(c.shown(own_parts(face)))
    return shapes


def triangles_of(face):
    found, first = [], 0
    for part in own_parts(face):
        mesh = part.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        corners = np.empty((len(mesh.loop_triangles), 3), np.int32)
        mesh.loop_triangles.foreach_get("vertices", corners.ravel())
        found.append(first + corners)
        first += len(mesh.vertices)
    return np.concatenate(found)


def judged(face, poses):
    """A verdict for each of these poses, and how far the neutral moves in mm."""
    (rest, neutral), triangles = plain_and_simulated(face), triangles_of(face)
    millimetre = np.linalg.norm(load_rigged(face).to_world(bpy.context.evaluated_depsgraph_get())[:3, 0])
    welded, verdicts = np.unique(rest, axis=0, return_inverse=True)[1].ravel(), {}

    def crossings(points):
        tree = BVHTree.FromPolygons(points.tolist(), triangles.tolist(), all_triangles=True)
        corners = welded[triangles[np.array(tree.overlap(tree), int).reshape(-1, 2)]]
        return np.sum(~(corners[:, 0, :, None] == corners[:, 1, None, :]).any((1, 2)))

    for name, posing in poses.items():
        posing(True)
        sculpt, result = plain_and_simulated(face)
        posing(False)
        before, after = (crossings(sculpt), crossings(result)) if (sculpt != result).any() else (0, 0)
        old, new = (
            np.cross(*np.diff(own[triangles], axis=1).swapaxes(0, 1)) / 2 / millimetre**2 for own in (sculpt, result)
        )
        verdicts[name] = Verdict(
            100 * np.linalg.norm(result - sculpt) / np.linalg.norm(sculpt - rest),
            100 * (after - before) / max(before, 200),
            int(np.sum(np.einsum("ti,ti->t", old, new) < -1)),
        )
    return verdicts, np.linalg.norm(neutral - rest, axis=1).max() / millimetre


def pull_of_a_muscle(face):
    """In mm."""
    face.muscle_rig.muscles["zygomaticus_major.L"].extra_activation = 1
    rest, pulled = plain_and_simulated(face)
    face.muscle_rig.muscles["zygomaticus_major.L"].extra_activation = 0
    to_world = load_rigged(face).to_world(bpy.context.evaluated_depsgraph_get())
    return np.linalg.norm(pulled - rest, axis=1).max() / np.linalg.norm(to_world[:3, 0])
