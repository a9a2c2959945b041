"""Blender objects to a `Face`.

The raw frame is the world as it was at rest when the face was first read, with its origin moved to the face.
"""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Object
from scipy.sparse import csr_array, vstack

from ...core.arrays import Floats, Sparse
from ...core.errors import RigError
from ...core.face.model import Face
from ...core.face.survey import Role, Survey
from ...core.geometry.alignment import transformed
from ..blender.meshes import basis, gather, mesh_of, part_triangles, vertex_count
from .binding import Binding
from .head_bone import choose_bones
from .masking import without_hidden_pieces
from .placement import carrier, main_bone, placement, rest_matrix
from .shape_keys import FormerNames, Keys, face_region, key_blocks, masks, read_keys, rest_values, shaped_basis, shapes
from .skinning import Skin, deformer, inverse, read_skin, world_matrix
from .vetting import check_parts


def read_face(parts: Sequence[Object]) -> tuple[Face, Binding]:
    """The face with all of its bones, and a first guess at which is the head; see `settle_bones`."""
    check_parts(parts)
    depsgraph = bpy.context.evaluated_depsgraph_get()  # brings every matrix up to date
    face, region = parts[0], face_region(parts[0])
    skins = [read_skin(part) for part in parts]
    head_bone = main_bone(skins[0], region)

    build = rest_values(face, depsgraph)
    keyed = transformed(rest_matrix(face), shaped_basis(face, build)[region])
    to_face = np.array([placement(p, main_bone(skin), face, head_bone) for p, skin in zip(parts, skins, strict=True)])
    to_face[:, :3, 3] -= keyed.mean(axis=0)
    starts = np.cumsum([0] + [vertex_count(part) for part in parts])
    to_armature = np.array([_to_armature(part, matrix) for part, matrix in zip(parts, to_face, strict=True)])
    keys = read_keys(parts, starts, to_face, {})

    carriers = [carrier(index, list(parts)) for index in range(len(parts))]
    bones = {(host, hook or bone): None for (host, hook), s in zip(carriers, skins, strict=True) for bone in s.bones}
    if skins[0].bones == ("",):
        del bones[0, ""]  # without skinning, the object is the head
    binding = Binding(
        starts=starts,
        to_face=to_face,
        to_armature=to_armature,
        size=float(np.linalg.norm(np.ptp(keyed, axis=0))),
        mesh_hash=_mesh_hash(parts, skins, build, {}),
        key_names=keys.names,
        rest_values=build,
        source_keys=keys.source_keys,
        source_parts=keys.source_parts,
        source_names=keys.source_names,
        hair_parts=(),
        bone_names=tuple(name for _, name in bones),
        bone_parts=np.array([part for part, _ in bones], int),
        head_bone=head_bone,
        head_part=0,
        carriers=np.array([host for host, _ in carriers]),
        carrier_bones=tuple(hook for _, hook in carriers),
    )
    return _assemble(parts, binding, keys, skins), binding


def build_again(face: Object) -> str:
    if not face.override_library:
        return "Build again."
    return f'Build again in the file that it is linked from, "{face.override_library.reference.library.name}".'


def rebind(parts: Sequence[Object], binding: Binding) -> tuple[Face, Binding]:
    """Read the face again, in the same frame and with the same bones, after its keys were edited."""
    check_parts(parts)
    skins = [read_skin(part) for part in parts]
    if _mesh_hash(parts, skins, binding.rest_values, binding.former_names) != binding.mesh_hash:
        what = ", the keys that shape its body" * bool(binding.rest_values) + ", its Mirror" * any(
            m.type == "MIRROR" for p in parts for m in p.modifiers
        )
        what += " or its bones' names or weights"
        raise RigError(f'The mesh of "{parts[0].name}"{what} were edited after Build. {build_again(parts[0])}')
    keys = read_keys(parts, binding.starts, binding.to_face, binding.former_names)
    binding = replace(
        binding,
        key_names=keys.names,
        source_keys=keys.source_keys,
        source_parts=keys.source_parts,
        source_names=keys.source_names,
    )
    return _assemble(parts, binding, keys, skins), binding


def settle_bones(face: Face, binding: Binding, survey: Survey) -> tuple[Survey, Binding]:
    """Make the bone that carries the cranium the head, and drop those that do not reach the face."""
    roles = np.split(survey.roles[survey.welded], binding.starts[1:-1])
    hair = (index for index, found in enumerate(roles) if np.isin(found, (Role.HAIR, Role.OTHER)).all())
    binding = replace(binding, hair_parts=tuple(hair))
    if not face.bone_names:
        return survey, binding
    head, kept = choose_bones(survey)
    if head is not None:
        binding = replace(binding, head_bone=binding.bone_names[head], head_part=int(binding.bone_parts[head]))
    names = tuple(binding.bone_names[bone] for bone in kept)
    settled = replace(survey.face, skin_weights=survey.face.skin_weights[:, kept], bone_names=names)
    return (
        replace(survey, face=settled, jaw=replace(survey.jaw, bone_weights=survey.jaw.bone_weights[kept])),
        replace(binding, bone_names=names, bone_parts=binding.bone_parts[kept]),
    )


def mesh_hash(parts: Sequence[Object], rest_keys: Collection[str] = (), former: FormerNames | None = None) -> str:
    """Changes with the basis, the polygons, the bone weights and the keys that are part of the neutral."""
    return _mesh_hash(parts, [read_skin(part) for part in parts], rest_keys, former or {})


def keys_hash(parts: Sequence[Object], former: FormerNames | None = None) -> str:
    """Changes with the keys' names, shapes, masks and Relative To, but not with their values."""
    digest = hashlib.sha256()
    for index, part in enumerate(parts):
        part_masks, names = masks(part), (former or {}).get(index, {})
        for block in key_blocks(part):
            own, relative = (names.get(key.name, key.name) for key in (block, block.relative_key))
            digest.update(repr((index, own, relative)).encode())
            digest.update(gather(block.points, "co", np.float32, 3).data)
            if block.vertex_group in part_masks:
                digest.update(part_masks[block.vertex_group].toarray().tobytes())
    return digest.hexdigest()


def _mesh_hash(parts: Sequence[Object], skins: list[Skin], rest_keys: Collection[str], former: FormerNames) -> str:
    digest = hashlib.sha256()
    for index, (part, (bones, weights)) in enumerate(zip(parts, skins, strict=True)):
        mesh = mesh_of(part)
        digest.update(repr((len(mesh.vertices), len(mesh.polygons), bones)).encode())
        digest.update(basis(part).tobytes())
        for shape in shapes(part, rest_keys, former.get(index)):
            digest.update(shape.name.encode() + shape.moved.astype(np.int32).tobytes() + shape.displacements.tobytes())
        digest.update(gather(mesh.polygons, "loop_start", np.int32).tobytes())
        digest.update(gather(mesh.loops, "vertex_index", np.int32).tobytes())
        # Fixed types and order, so that the hash is the same under every SciPy.
        weights = weights.sorted_indices()
        for array in (weights.indptr.astype(np.int32), weights.indices.astype(np.int32), weights.data.astype("f4")):
            digest.update(array.tobytes())
    return digest.hexdigest()


def _to_armature(part: Object, to_face: Floats) -> Floats:
    armature = deformer(part) or part
    return inverse(world_matrix(armature), armature) @ world_matrix(part) @ inverse(to_face, part)


def _assemble(parts: Sequence[Object], binding: Binding, keys: Keys, skins: list[Skin]) -> Face:
    placed = list(zip(parts, binding.to_face, binding.starts, strict=False))
    bases = np.concatenate([transformed(matrix, basis(part)) for part, matrix, _ in placed])
    return Face(
        neutral=bases + (binding.rest_weights() @ keys.matrix).reshape(-1, 3),
        triangles=np.concatenate([without_hidden_pieces(p, part_triangles(p, m)) + start for p, m, start in placed]),
        keys=keys.matrix,
        key_names=keys.names,
        skin_weights=csr_array(vstack([_bound_weights(index, skin, binding) for index, skin in enumerate(skins)])),
        bone_names=binding.bone_names,
    )


def _bound_weights(part: int, skin: Skin, binding: Binding) -> Sparse:
    """A part's weights on the bones of the face, (V, B)."""
    names = np.array([binding.carrier_bones[part] or bone for bone in skin.bones])
    same = (names[:, None] == np.array(binding.bone_names, str)) & (binding.bone_parts == binding.carriers[part])
    return skin.weights @ csr_array(same.astype(float))
