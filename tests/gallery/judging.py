"""Whether a character is made worse than its sculpt, by Blender's own meshes and overlap test."""

from typing import NamedTuple

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

import characters as c
from forms.trials import perform, shown_frames
from muscle_rig.scene.playback import display
from muscle_rig.scene.rig.rigged import load_rigged, own_parts
from sample_scenes import rigify_face
from sample_scenes.objects import activate

MOST_CHANGE, MOST_CROSSINGS = 15, 5  # per cent


class Verdict(NamedTuple):
    change: float  # of the pose, per cent
    crossings: float  # added, per cent of those of the sculpt, or of 200
    flipped: int  # triangles of over a square millimetre

    def is_worse(self, is_key=True):
        """Nobody sculpted a pose of bones, so it may be changed by any amount."""
        return (is_key and self.change > MOST_CHANGE) or self.crossings > MOST_CROSSINGS or self.flipped > 0


def built(face, quality):
    """Returns the face that got the rig, living and without wrinkles."""
    activate(face)
    bpy.ops.muscle_rig.build(quality=quality)
    face = bpy.context.view_layer.objects.active
    face.muscle_rig.preset = "LIVING"
    face.muscle_rig.wrinkles = face.muscle_rig.inertia = face.muscle_rig.sticky_lips = 0
    return face


def performed(face, count):
    """Keyframes the neutral, and then its largest keys or some poses of its bones, one a frame. Returns their names."""
    if face.data.shape_keys:
        model = load_rigged(face).built.rig.survey.face
        sizes = {
            name: np.linalg.norm(model.key(model.key_names.index(name)), axis=1).sum()
            for name in c.keys_of(face).keys()[1:]
        }
        names = sorted(filter(sizes.get, sizes), key=sizes.get, reverse=True)[:count]
        perform(own_parts(face), [{}, *({name: 1.0} for name in names)])
        return names
    rig = face.find_armature()
    if "jaw_master" not in rig.pose.bones:
        return _performed_by_bones(face, rig)
    for frame, controls in enumerate(rigify_face.POSES.values(), 1):
        rigify_face.pose(rig, controls, frame)
    return list(rigify_face.POSES)[1:]


def _performed_by_bones(face, rig):
    """The jaw is turned, and the next four bones that carry most of the face are raised by 3 mm."""
    rigged = load_rigged(face)
    survey, to_rig = rigged.built.rig.survey, np.linalg.solve(rig.matrix_world, _to_world(face))
    carried = survey.face.skin_weights[rigged.built.rig.moved].sum(axis=0) * (survey.jaw.bone_weights < 0.5)
    names = [survey.face.bone_names[n] for n in (survey.jaw.bone_weights.argmax(), *np.argsort(-carried)[:4])]
    for frame, posed in enumerate([None, *names], 1):
        for bone in map(rig.pose.bones.get, names):
            across, _, up = np.linalg.solve(bone.bone.matrix_local, to_rig)[:3, :3].T
            bone.rotation_mode, bone.location = "AXIS_ANGLE", 3 * up * (bone.name == posed != names[0])
            bone.rotation_axis_angle = 0.25 * (bone.name == posed == names[0]), *across
            for path in "location", "rotation_axis_angle":
                bone.keyframe_insert(path, frame=frame)
    return names


def plain_and_simulated(face, count):
    """The canonical vertices of all its parts in the first frames, (2, count, V, 3)."""
    bpy.ops.muscle_rig.simulate(frame_start=1, frame_end=count)
    shapes = []
    for influence in 0, 1:
        display.set_influence(face, influence)
        shapes.append(shown_frames(own_parts(face), count, np.linalg.inv(_to_world(face))) / 1000)
    return np.array(shapes)


def _to_world(face):
    return load_rigged(face).to_world(bpy.context.evaluated_depsgraph_get())


def triangles_of(face):
    found, first = [], 0
    for part in own_parts(face):
        mesh = part.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        corners = np.empty((len(mesh.loop_triangles), 3), np.int32)
        mesh.loop_triangles.foreach_get("vertices", corners.ravel())
        found.append(first + corners)
        first += len(mesh.vertices)
    return np.concatenate(found)


def verdicts(shapes, triangles):
    """For each frame but the first, the neutral. shapes: as `plain_and_simulated` gives them."""
    rest = shapes[0, 0]
    welded = np.unique(rest, axis=0, return_inverse=True)[1].ravel()

    def crossings(points):
        tree = BVHTree.FromPolygons(points.tolist(), triangles.tolist(), all_triangles=True)
        corners = welded[triangles[np.array(tree.overlap(tree), int).reshape(-1, 2)]]
        return np.sum(~(corners[:, 0, :, None] == corners[:, 1, None, :]).any((1, 2)))

    for sculpt, result in shapes.swapaxes(0, 1)[1:]:
        before, after = (crossings(sculpt), crossings(result)) if (sculpt != result).any() else (0, 0)
        old, new = (np.cross(*np.diff(own[triangles], axis=1).swapaxes(0, 1)) / 2 for own in (sculpt, result))
        yield Verdict(
            100 * np.linalg.norm(result - sculpt) / np.linalg.norm(sculpt - rest),
            100 * (after - before) / max(before, 200),
            int(np.sum(np.einsum("ti,ti->t", old, new) < -1)),
        )


def pull_of_a_muscle(face):
    """In mm."""
    face.muscle_rig.muscles["zygomaticus_major.L"].extra_activation = 1
    rest, pulled = plain_and_simulated(face, 1)[:, 0]
    face.muscle_rig.muscles["zygomaticus_major.L"].extra_activation = 0
    return np.linalg.norm(pulled - rest, axis=1).max()
