"""Let the landmark model find the plate's roto curves."""

from pathlib import Path

import bpy
from bpy.props import StringProperty
from bpy.types import Object

from ...core.errors import RigError
from ...core.footage.curves import NAMES, Roto
from ...core.footage.detection import Detection, detect
from ...core.footage.landmark_model import LandmarkModel
from ...core.footage.tracking import Tracker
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
        path = landmark_model(given or "")
        tracker, stored = Tracker(LandmarkModel(Path(path)), plate.framing), plate.roto()
        drawn = stored.only_drawn()
        looked_at = frames[:1] if plate.footage.is_still else frames
        found = yield from detect(tracker, plate.colours, looked_at, drawn)
        tracks, troubles = found.tracks(), _troubles(found)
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


def _troubles(found: Detection) -> list[str]:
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
    if found.unreadable:
        first, *others = found.unreadable
        troubles.append(found.unreadable[first])
        if others:
            troubles.append(f"Nor could {describe_frames(others)} be read.")
    return troubles
