"""Precompute: carry every shape key into the flesh."""

from bpy.types import Object

from ...core.progress import Steps
from ...core.worker.process import Runner
from ...scene.rig.precomputing import load_precomputed
from ...scene.simulation.installation import install_rig
from ..base import LongOperator


class Precompute(LongOperator):
    bl_idname = "muscle_rig.precompute"
    bl_label = "Precompute"
    bl_description = "Carry every shape key into the flesh. Only new and edited keys take time"

    needs_rig = needs_local = True

    def work(self, face: Object, run: Runner) -> Steps[None]:
        install_rig(*(yield from load_precomputed(face, run)))
