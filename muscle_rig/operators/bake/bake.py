"""Bake the correction into ordinary shape keys; show the bake or the simulation; clear the bake."""

from typing import Any

from bpy.props import BoolProperty
from bpy.types import Context, Object

from ...core.errors import RigError
from ...core.progress import Steps, within
from ...core.worker.process import Runner
from ...scene.bake import properties as bake_properties
from ...scene.bake.animation import bake_animation
from ...scene.bake.correctives import bake_correctives
from ...scene.overlays import before_and_after
from ...scene.playback import baked_keys, dependents
from ...scene.rig.precomputing import precomputed
from ...scene.rig.rigged import check_rigged, is_rigged, load_morphs, load_rigged, properties
from ...scene.simulation.installation import install_rig
from ...scene.simulation.render_warnings import STALE_BAKE
from ..base import FaceOperator, LongOperator, OverFrames


class Bake(OverFrames, LongOperator):
    bl_idname = "muscle_rig.bake"
    bl_label = "Bake"
    bl_description = "Put the correction into shape keys that need no add-on, in place of any earlier bake"

    mode: bake_properties.mode_property(options={"SKIP_SAVE"})
    most_keys: bake_properties.most_keys_property(options={"SKIP_SAVE"})
    samples: bake_properties.samples_property(options={"SKIP_SAVE"})
    tolerance: bake_properties.tolerance_property(options={"SKIP_SAVE"})

    @classmethod
    def require(cls, face: Object) -> None:
        check_rigged(face)
        baked_keys.check_writable([face])

    def work(self, face: Object, run: Runner) -> Steps[None]:
        def chosen(name: str) -> Any:
            return getattr(self if self.properties.is_property_set(name) else properties(face).bake, name)

        frames, rigged = self.frames(), load_rigged(face)
        baked_keys.check_bakeable(rigged, chosen("most_keys") if chosen("mode") == "CORRECTIVES" else 1)
        rigged, morphs = yield from within(0, 0.03, precomputed(rigged, load_morphs(face), run))
        if chosen("mode") == "CORRECTIVES":
            steps = bake_correctives(rigged, morphs, frames, chosen("most_keys"), chosen("samples"), run)
        else:
            steps = bake_animation(rigged, morphs, frames, chosen("tolerance"), run)
        summary, warnings = yield from within(0.03, 1, steps)
        install_rig(rigged, morphs)
        properties(face).bake.summary = summary
        self.tell(summary, warnings)


class ShowBake(FaceOperator):
    bl_idname = "muscle_rig.show_bake"
    bl_label = "Show Bake"
    bl_description = "Show the baked keys or the simulated frames. The other is turned off"

    show: BoolProperty(name="Show", description="Off for the simulation", default=True, options={"SKIP_SAVE"})

    @classmethod
    def require(cls, face: Object) -> None:
        check_rigged(face)
        check_baked(face)

    def apply(self, context: Context, face: Object) -> None:
        if self.show and properties(face).bake_is_stale:
            raise RigError(STALE_BAKE)
        before_and_after.hide(face)  # its plain copy would have the baked keys too
        baked_keys.show_bake(face, self.show)


class ClearBake(FaceOperator):
    bl_idname = "muscle_rig.clear_bake"
    bl_label = "Clear Bake"
    bl_description = "Delete the baked keys, with their drivers and keyframes"

    @classmethod
    def require(cls, face: Object) -> None:
        check_baked(face)

    def apply(self, context: Context, face: Object) -> None:
        baked_keys.check_writable(list(filter(baked_keys.baked_blocks, baked_keys.baked_parts(face))))
        baked_keys.clear_bake(face)
        if is_rigged(face):
            dependents.record(face, dependents.BAKE, None)


def check_baked(face: Object) -> None:
    if not baked_keys.baked_blocks(face):
        raise RigError(f'"{face.name}" has no baked keys. Press Bake first.')
    baked_keys.check_writable([face])
