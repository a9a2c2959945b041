"""Transfer Shape Keys: give the active mesh the keys, the pose or the animation of another face."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

import bpy
import numpy as np
from bpy.types import Object
from scipy.sparse import csr_array, vstack

from ...core.arrays import Sparse
from ...core.errors import RigError
from ...core.geometry.alignment import transformed
from ...core.progress import Progress, Steps, within
from ...core.transfer import transferring
from ...core.transfer.sealing import listed
from ...core.worker.process import Runner
from ...scene.blender.meshes import mesh_of
from ...scene.blender.timeline import go_to, time_of
from ...scene.controls.actions import check_keyable
from ...scene.face import feature_handles
from ...scene.face.deformations import own_vertices, read_deformation
from ...scene.face.reading import read_face
from ...scene.face.shape_keys import MAX_KEYS, key_blocks
from ...scene.rig.precomputing import Surveyed
from ...scene.transfer import keys as transfer_keys
from ...scene.transfer.properties import transfer_options
from ...scene.transfer.target import chosen_source, divide_parts, keep_apart, read_target, source_name, surveyed_source
from ..base import LongOperator, OverFrames


class Transfer(OverFrames, LongOperator):
    bl_idname = "muscle_rig.transfer"
    bl_label = "Transfer Shape Keys"
    bl_description = "Give this face the shape keys, the pose or the animation of another, whatever their meshes"

    __annotations__ = transfer_options()

    @classmethod
    def require(cls, face: Object) -> None:
        if face.override_library or mesh_of(face).library:
            raise RigError(f'The mesh of "{face.name}" is linked from a library. Make it local first.')

    def work(self, face: Object, run: Runner) -> Steps[None]:
        yield Progress(0.0, "Reading the faces")
        if not source_name(self.source, face) and (self.link or self.what != "KEYS"):
            raise RigError("The sample face has no pose or animation. Choose a source from the scene.")
        with chosen_source(self.source, face) as source:
            yield from self._transfer(source, face, run)

    def _transfer(self, source: Object, face: Object, run: Runner) -> Steps[None]:
        own_parts, parts = divide_parts(source, face)
        feature_handles.check_complete(face)
        bare, objects = read_target(parts, self.model_path and bpy.path.abspath(self.model_path))
        model = read_face(own_parts)[0]
        frames = self._frames(source)
        check_keyable(filter(None, [self.what == "ANIMATION" and mesh_of(face).shape_keys]))
        names, kept = self._free([*frames.values()] or _chosen(model.key_names, self.only, source), face)

        giver = yield from within(0, 0.2, surveyed_source(own_parts, run))
        if frames:
            keys = yield from within(0.2, 0.3, _deformations(giver, [f for f, name in frames.items() if name in names]))
        else:
            keys = model.keys[[model.key_names.index(name) for name in names]]
        deformed = replace(model, keys=keys, key_names=tuple(names))
        result = yield from within(0.3, 1, run(transferring.transfer, giver.survey, deformed, bare, self.if_sealed))

        blocks = {block.name: block for part in reversed(own_parts) for block in key_blocks(part)}
        models = {} if frames else {name: blocks[name] for name in result.names}
        keyed = transfer_keys.write_keys(objects, result.names, result.keys, models)
        warnings = list(result.warnings)
        if self.what == "ANIMATION":
            transfer_keys.play_in_turn(
                face, {f: name for f, name in frames.items() if name in result.names}, "Transfer"
            )
        elif self.link:
            transfer_keys.link_keys(face, models)
        elif undriven := transfer_keys.copy_correctives(face, models, own_parts):
            warnings.append(f"Not driven, as the keys that drive them were not transferred: {listed(undriven)}.")
        keep_apart(face, own_parts)
        if result.is_sealed:
            feature_handles.keep_for_build(face, transformed(np.linalg.inv(objects.to_frame[0]), result.features))
        if kept:
            warnings.append(f'"{face.name}" keeps its own {listed(kept)}. Turn on Replace to overwrite them.')
        self.tell(f"Shape keys transferred to {listed([p.name for p in keyed])}: {len(result.names)}.", warnings)

    def _frames(self, source: Object) -> dict[int, str]:
        """The name of the key for each frame that becomes one."""
        scene, stem = bpy.context.scene, source.name.encode()[:40].decode(errors="ignore")  # a name has 63 bytes
        if self.what == "POSE":
            return {scene.frame_current: f"{stem} pose {scene.frame_current}"}
        return {frame: f"{stem} frame {frame}" for frame in self.frames()} if self.what == "ANIMATION" else {}

    def _free(self, names: Sequence[str], face: Object) -> tuple[list[str], list[str]]:
        """The names that may be written, and those of the target's keys that are in the way."""
        keys = mesh_of(face).shape_keys
        present = [block.name for block in keys.key_blocks] if keys else ["Basis"]
        protected = set(present[:1] if self.replace else present)
        free, kept = ([name for name in names if (name in protected) == taken] for taken in (False, True))
        if not free or (kept and self.what == "ANIMATION"):
            raise RigError(f'"{face.name}" already has {listed(kept)}. Turn on Replace to overwrite them.')
        if (count := len({*present, *free}) - 1) > MAX_KEYS:
            raise RigError(
                f'"{face.name}" would have {count:,} shape keys, and the limit is {MAX_KEYS:,}. Transfer fewer.'
            )
        return free, kept


def _chosen(names: Sequence[str], only: str, source: Object) -> list[str]:
    chosen = set()
    for pattern in [only] if only in names else [part.strip() for part in only.split(",") if part.strip()] or ["*"]:
        found = [pattern] if pattern in names else [n for n in names if fnmatchcase(n.lower(), pattern.lower())]
        if not found:
            raise RigError(f'"{source.name}" has no shape key like "{pattern}". Correct Only, or clear it.')
        chosen.update(found)
    return [name for name in names if name in chosen]


def _deformations(giver: Surveyed, frames: list[int]) -> Steps[Sparse]:
    scene, rows, now = bpy.context.scene, [], time_of(bpy.context.scene)
    try:
        with own_vertices(giver.parts):
            for done, frame in enumerate(frames):
                yield Progress(done / len(frames), f"Reading frame {frame}")
                if frame != scene.frame_current:  # a change of frame would undo a pose that is not keyframed yet
                    scene.frame_set(frame)
                rows.append(read_deformation(giver.parts, giver.binding, giver.face.neutral))
    finally:
        if frames != [now // 1]:
            go_to(scene, now)
    if not any(row.nnz for row in rows):
        raise RigError(f'"{giver.parts[0].name}" is at rest, so there is nothing to transfer. Pose it first.')
    return csr_array(vstack(rows))
