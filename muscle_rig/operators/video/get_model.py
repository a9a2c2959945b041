"""Get Landmark Model: the one thing that goes over the network."""

import bpy
from bpy.types import Context

from ...core.errors import RigError
from ...core.footage import download
from ...core.progress import Steps
from ...core.worker.process import Runner
from ...scene.preferences import downloaded_model, model_path_owner
from ..base import LongOperator, check_idle


class GetLandmarkModel(LongOperator):
    bl_idname = "muscle_rig.get_landmark_model"
    bl_label = "Get Landmark Model"
    bl_description = "Download MediaPipe's Face Landmarker from Google: 3.8 MB, Apache-2.0. It runs on your machine"
    bl_options: set[str] = set()  # it changes nothing in the file

    @classmethod
    def subject(cls, context: Context) -> None:
        check_idle()
        if not bpy.app.online_access:
            raise RigError("Blender is offline. Turn on Allow Online Access, in Preferences > System > Network.")

    def work(self, _: None, run: Runner) -> Steps[None]:
        path = yield from run(download.download, download.LANDMARKER, str(downloaded_model()))
        model_path_owner().model_path = path
        self.report({"INFO"}, "The landmark model is ready.")
