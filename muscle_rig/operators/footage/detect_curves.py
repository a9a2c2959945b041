"""Let the landmark model find the plate's roto curves."""

import bpy
from bpy.props import StringProperty
from bpy.types import Object

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.footage.curves import NAMES, Roto
from ...core.footage.detection import Detection, Search, detect
from ...core.frame_ranges import describe_frames
from ...core.progress import Steps
from ...core.worker.process import Runner
from ...scene.footage import roto
from ...scene.footage.mismatches import mismatches
from ...scene.footage.plate import Plate
from ...scene.preferences import landmark_model, model_path_owner
from ..base import LongOperator, OverFrames
from .base import PlateOperator


class DetectCurves(OverFrames, PlateOperator, LongOperator):
    bl_idname = "muscle_rig.detect_curves"
    bl_label = "Detect Curves"
    bl_description = "Find the eyes and lips in each frame with MediaPipe's landmark model. Drawn curves are kept"

    model_path: StringProperty(
        name="Landmark Model", description="MediaPipe's face_landmarker.task", subtype="FILE_PATH"
    )

    def work(self, camera: Object, run: Runner) -> Steps[None]:
        scene = bpy.context.scene
        plate, frames = Plate(scene), self.frames()
        given = self.properties.is_property_set("model_path", ghost=False) and self.model_path
        path, stored = landmark_model(given or ""), plate.roto()
        drawn, unreadable = stored.only_drawn(), dict[int, str]()

        def colours(frame: int) -> Floats | None:
            try:
                return plate.colours(frame)
            except RigError as error:
                unreadable[frame] = str(error)
                return None

        looked_at = frames[:1] if plate.footage.is_still else frames
        found = yield from run(detect, Search(path, plate.framing, list(looked_at), drawn), colours)
        tracks, troubles = found.tracks(), _troubles(found, unreadable)
        if not any(tracks.values()):
            raise RigError(" ".join(troubles))
        if plate.footage.is_still:
            tracks = {name: dict.fromkeys(frames, track[frames[0]]) for name, track in tracks.items() if track}
        roto.save(camera.data, plate.footage, stored.without(frames).updated(Roto(*plate.size, tracks)).updated(drawn))
        self.model_path = model_path_owner().model_path = path
        troubles += mismatches(plate)
        count = len(Roto(*plate.size, tracks).frames())
        self.report(
            {"WARNING" if troubles else "INFO"},
            " ".join([f"Found curves in {count} of {len(frames)} frames.", *troubles]),
        )


def _troubles(found: Detection, unreadable: dict[int, str]) -> list[str]:
    messages = {
        "No face was found in {}. Draw the curves there, or choose other frames.": found.where(
            lambda frame: not frame.face_count
        ),
        "There is more than one face in {}. Draw and key curves on the right one, and detect again.": found.where(
            lambda frame: frame.square is None and frame.face_count
        ),
        "There is more than one face in {}. Check that the right one was followed.": found.where(
            lambda frame: frame.square and frame.face_count > 1
        ),
        "The face leaves the picture in {}, so curves are missing there.": found.where(
            lambda frame: frame.square and len(frame.curves) < len(NAMES)
        ),
    }
    troubles = [message.format(describe_frames(frames)) for message, frames in messages.items() if frames]
    if unreadable:
        first, *others = unreadable
        troubles.append(unreadable[first])
        if others:
            troubles.append(f"Nor could {describe_frames(others)} be read.")
    return troubles
