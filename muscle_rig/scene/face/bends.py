"""What bendy bones, Preserve Volume and lattices add to linear skinning. Reads matrices and lattices, never a mesh."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object
from scipy.sparse import csr_array, diags_array

from ...core.arrays import Floats, Ints, Sparse
from ...core.face import deformers
from ...core.face.model import Part
from ...core.face.pose import Bends, Pose
from ...core.face.survey import Role
from ...core.face.welding import first_occurrences
from ...core.geometry.alignment import transformed
from ..blender.meshes import gather, group_weights, has_weights
from .binding import Built
from .skinning import armature_modifiers, deformation, deformer, inverse, read_skin, world_matrix

_UNSEEN, _UNTURNED = 0.02, 0.02  # mm; and the same share of an offset


def lattices(part: Object) -> list[Any]:
    """Its modifiers that have one."""
    return [m for m in part.modifiers if m.type == "LATTICE" and m.show_viewport and m.object and m.strength]


def can_bend(part: Object) -> bool:
    skinnings = _skinnings(part)
    return bool(lattices(part) or any(m.use_deform_preserve_volume for m in skinnings) or _bendy_bones(part))


class BendReader:
    """Keeps the weights, which are slow to read."""

    def __init__(self, parts: Sequence[Object], built: Built) -> None:
        survey, binding = built.rig.survey, built.binding
        wanted = np.union1d(built.rig.moved, np.flatnonzero(~np.isin(survey.roles, (Role.OTHER, Role.SKIN, Role.HAIR))))
        originals = first_occurrences(survey.welded)[wanted]
        owners = binding.parts_of(originals)
        self._stacks = {
            int(index): _Stack(
                parts, built, index, wanted[owners == index], originals[owners == index] - binding.starts[index]
            )
            for index in np.unique(owners)
            if can_bend(parts[index])
        }

    def bent(self, parts: Sequence[Object], pose: Pose, to_world: Floats, depsgraph: Depsgraph) -> Pose:
        """to_world: from the canonical frame, with the head's motion."""
        stacks = [(stack, parts[index].evaluated_get(depsgraph)) for index, stack in self._stacks.items()]
        stacks = [(stack, part) for stack, part in stacks if part.is_evaluated]
        neutral = replace(pose, weights=0 * pose.weights, bones=0 * pose.bones + np.eye(3, 4))
        return replace(
            pose,
            bends=_visible([stack.bends(part, pose, to_world) for stack, part in stacks]),
            shaping=_visible([stack.bends(part, neutral, to_world, True) for stack, part in stacks if lattices(part)]),
        )


def _visible(rows: list[tuple[Ints, Floats, Floats]]) -> Bends | None:
    if not rows:
        return None
    vertices, offsets, turns = map(np.concatenate, zip(*rows))
    is_bent = (np.abs(offsets).max(1) > _UNSEEN) | (np.abs(turns).max((1, 2)) > _UNTURNED)
    if not is_bent.any() or not np.isfinite(offsets).all():
        return None
    return Bends(vertices[is_bent].astype("i4"), offsets[is_bent].astype("f4"), turns[is_bent].astype("f2"))


def layout(parts: Sequence[Object]) -> str:
    """It changes whenever a `BendReader` must be made anew, but for painting."""
    return repr([([(m.name, m.vertex_group) for m in _deformers(p)], _bendy_bones(p)) for p in parts])


class _Stack:
    """The armatures and lattices of one part, on some of its vertices."""

    def __init__(self, parts: Sequence[Object], built: Built, index: int, vertices: Ints, own: Ints) -> None:
        part, survey, binding = parts[index], built.rig.survey, built.binding
        self._vertices, self._linear = vertices, Part(survey.face, vertices)
        self._linear_weights = survey.face.skin_weights[vertices]
        self._to_local = np.linalg.inv(survey.to_canonical @ binding.to_face[index])
        names = sorted({m.vertex_group for m in _deformers(part)} & set(part.vertex_groups.keys()))
        self._masks = (
            dict(zip(names, group_weights(part, names)[own].toarray().T)) if names and has_weights(part) else {}
        )

        skin = read_skin(part)
        weights = skin.weights[own]
        used = [bone for bone in np.unique(weights.indices) if skin.bones[bone]]
        self._skinned = weights[:, used].sum(axis=1)  # the share that a mask leaves to the bones
        self._weights = csr_array(diags_array(1 / self._skinned.clip(1e-9)) @ weights[:, used])
        # Bones that the rig takes for the head, such as the chest, stay so.
        is_head = deformer(part) == deformer(parts[binding.head_part])
        self._bones = [
            name if name in binding.bone_names or not is_head else binding.head_bone
            for name in (skin.bones[bone] for bone in used)
        ]
        self._segments: tuple[Sparse, list[Floats]] | None = None

    def bends(self, part: Object, pose: Pose, to_world: Floats, is_rigid: bool = False) -> tuple[Ints, Floats, Floats]:
        """The vertices, their offsets from linear skinning, and those of their Jacobians.

        part: evaluated. is_rigid: all is to move with the head, but for what lattices do.
        """
        back = np.linalg.solve(to_world, world_matrix(part))
        with_head = np.linalg.inv(self._to_local @ back)  # local
        points = transformed(self._to_local, self._linear.keyed(pose.weights))
        now = before = points, np.tile(self._to_local[:3, :3], (len(points), 1, 1))
        for modifier in _deformers(part):
            earlier = part.modifiers[: part.modifiers.find(modifier.name)][-1:]
            is_blend = getattr(modifier, "use_multi_modifier", False) and [m.type for m in earlier] == ["ARMATURE"]
            before = before if is_blend else now
            if modifier.type == "LATTICE":
                moved, jacobians = self._by_lattice(part, modifier, before[0])
            elif is_rigid:
                now = transformed(with_head, before[0]), before[1]
                continue
            else:
                moved, jacobians = self._by_bones(part, modifier, before[0])
            share = self._masks.get(modifier.vertex_group)
            share = np.ones(len(points)) if share is None else 1 - share if modifier.invert_vertex_group else share
            share = share * modifier.strength if modifier.type == "LATTICE" else share * (self._skinned > 0)
            now = (
                now[0] + share[:, None] * (moved - now[0]),
                now[1] + share[:, None, None] * (jacobians @ before[1] - now[1]),
            )
        if is_rigid and not _skinnings(part):
            back = np.linalg.inv(self._to_local)
        turns = np.eye(3) + (self._linear_weights @ (pose.bones[:, :, :3] - np.eye(3)).reshape(-1, 9)).reshape(-1, 3, 3)
        return self._vertices, transformed(back, now[0]) - self._linear.positions(pose), back[:3, :3] @ now[1] - turns

    def _by_bones(self, part: Object, modifier: Any, points: Floats) -> tuple[Floats, Floats]:
        armature, is_skinned = modifier.object, self._skinned > 0
        moved, jacobians = points.copy(), np.tile(np.eye(3), (len(points), 1, 1))
        if not is_skinned.any():
            return moved, jacobians
        to_armature = inverse(world_matrix(armature), armature) @ world_matrix(part)
        self._segments = self._segments or self._divided(
            armature, transformed(to_armature @ self._to_local, self._linear.neutral)
        )
        weights, rests = self._segments
        motions = np.concatenate([_segment_motions(armature, name, rest) for name, rest in zip(self._bones, rests)])
        skinning = (
            deformers.dual_quaternion_skinning if modifier.use_deform_preserve_volume else deformers.linear_skinning
        )
        posed, turns = skinning(
            transformed(to_armature, points[is_skinned]), weights[np.flatnonzero(is_skinned)], motions[:, :3]
        )
        back = np.linalg.inv(to_armature)
        moved[is_skinned], jacobians[is_skinned] = transformed(back, posed), back[:3, :3] @ turns @ to_armature[:3, :3]
        return moved, jacobians

    def _divided(self, armature: Any, points: Floats) -> tuple[Sparse, list[Floats]]:
        """The weights of the joints of each bone's segments, and the inverses of their rest matrices."""
        by_bone, entries, rests = self._weights.tocsc(), [], list[Floats]()
        for column, name in enumerate(self._bones):
            bone, first = armature.pose.bones[name], sum(map(len, rests))
            rows, weights = (
                own[by_bone.indptr[column] : by_bone.indptr[column + 1]] for own in (by_bone.indices, by_bone.data)
            )
            if bone.bone.bbone_segments == 1:
                entries.append((weights, rows, np.full(len(rows), first)))
                rests.append(np.eye(4)[None])
                continue
            joints, shares = np.transpose([bone.bbone_segment_index(point) for point in points[rows].tolist()])
            entries += [(weights * (1 - shares), rows, first + joints), (weights * shares, rows, first + joints + 1)]
            rests.append(np.linalg.inv(np.array(bone.bone.matrix_local) @ _joints(bone, is_rest=True)))
        data, rows, columns = map(np.concatenate, zip(*entries))
        return csr_array((data, (rows, columns.astype(int))), (len(points), sum(map(len, rests)))), rests

    @staticmethod
    def _by_lattice(part: Object, modifier: Any, points: Floats) -> tuple[Floats, Floats]:
        lattice = modifier.object.data
        shape = lattice.points_w, lattice.points_v, lattice.points_u, 3
        rest, shaped = (gather(lattice.points, name, np.float32, 3).reshape(shape) for name in ("co", "co_deform"))
        cells = np.ptp(rest, axis=(0, 1, 2)).clip(1e-9) / np.maximum(np.subtract(shape[2::-1], 1), 1e-9)
        to_lattice = inverse(world_matrix(modifier.object), modifier.object) @ world_matrix(part)
        splines = [getattr(lattice, f"interpolation_type_{axis}") for axis in "uvw"]
        moves, slopes = deformers.lattice_moves(
            (transformed(to_lattice, points) - rest[0, 0, 0]) / cells, shaped - rest, splines
        )
        back = np.linalg.inv(to_lattice[:3, :3])
        return points + moves @ back.T, np.eye(3) + back @ (slopes / cells) @ to_lattice[:3, :3]


def _skinnings(part: Object) -> list[Any]:
    """The one that `armature_modifiers` gives, and those that blend with it."""
    first = armature_modifiers(part)[:1]
    return [
        m for m in part.modifiers if first and m.type == "ARMATURE" and m.show_viewport and m.object == first[0].object
    ]


def _deformers(part: Object) -> list[Any]:
    seen = [*_skinnings(part), *lattices(part)]
    return [modifier for modifier in part.modifiers if modifier in seen]


def _bendy_bones(part: Object) -> list[tuple[str, int]]:
    bones = armature.data.bones if (armature := deformer(part)) else ()
    return [
        (b.name, b.bbone_segments)
        for b in bones
        if b.bbone_segments > 1 and b.use_deform and b.name in part.vertex_groups
    ]


def _joints(bone: Any, is_rest: bool) -> Floats:
    return np.array([bone.bbone_segment_matrix(joint, rest=is_rest) for joint in range(bone.bone.bbone_segments + 1)])


def _segment_motions(armature: Any, name: str, rests: Floats) -> Floats:
    if len(rests) == 1:
        return deformation(armature, name)[None]
    bone = armature.pose.bones[name]
    return np.array(bone.matrix) @ _joints(bone, is_rest=False) @ rests
