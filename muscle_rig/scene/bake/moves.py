"""How far each control can sensibly go, either way, and what a corrective's driver may read."""

from collections.abc import Sequence
from dataclasses import replace

import bpy
import numpy as np

from ...core.arrays import Floats
from ...core.bake.sampling import most_varied
from ...core.errors import RigError
from ...core.face.model import skinned
from ...core.face.pose import Pose
from ...core.progress import Progress, Steps, within
from ..blender.channels import Channel
from ..blender.meshes import mesh_of
from ..blender.timeline import visit_frames
from ..controls.control_rig import ControlRig
from ..controls.finding import control_values
from ..face.lightening import lightened
from ..playback.baked_keys import value_channel
from ..rig.rigged import Rigged
from ..session import session

# A bone has no slider, so it goes as far as moves the face by so many mm.
_BONE_REACH, _JAW_REACH = 5.0, 30.0
_DOUBLINGS, _HALVINGS = 12, 6
_MOST_FRAMES, _MOST_PLAYED = 2_000, 1_250  # of the scene's animation that are looked at, and kept


class Moves:
    """Use it only inside `control_rig.borrowed()`. Poses lack props and added activations, which no key can see."""

    def __init__(self, rigged: Rigged, control_rig: ControlRig) -> None:
        self._rigged, self._control_rig, self._controls = rigged, control_rig, control_rig.read()
        self.rest = self._controls.rest
        self._at_rest = self._posed(self.rest)
        self._bone_controls: list[int] = []

    def survey(self, frames: range) -> Steps[tuple[Floats, Floats]]:
        """Changes of the controls: in each move, (N, C); and in the scene's animation, the most telling first."""
        controls, rows = self._control_rig.controls, []
        some = frames[:: 1 + len(frames) // _MOST_FRAMES]
        reading = visit_frames(bpy.context.scene, some, lambda _: rows.append(control_values(controls)))
        with lightened(self._rigged.parts):
            yield from within(0, 0.5, reading)
        reaches = yield from within(0.5, 1, self._find(np.array(rows)))
        played = np.array(rows) - self.rest
        return reaches, played[most_varied(played / np.abs(reaches).max(axis=0).clip(1e-9), _MOST_PLAYED)]

    def inputs(self) -> list[Channel]:
        """After `survey`: the keys, whatever drives them, and the controls of the face's bones."""
        binding, parts = self._rigged.built.binding, self._rigged.parts
        firsts = {key: (part, name) for key, part, name in reversed(binding.sources())}
        blocks = (mesh_of(parts[part]).shape_keys.key_blocks[name] for _, (part, name) in sorted(firsts.items()))
        return [*map(value_channel, blocks), *(self._control_rig.controls[c].channels[0] for c in self._bone_controls)]

    def sample(self, values: Floats) -> tuple[Pose, Floats]:
        """After `survey`: the pose, and the values of `inputs` in it."""
        controls = self._controls
        values = values.clip(controls.minimum, controls.maximum)
        if (controls.keys >= 0).all():  # Blender need not be asked
            pose = replace(self._at_rest, weights=self._at_rest.weights.copy())
            pose.weights[controls.keys] += values - self.rest
        else:
            pose = self._posed(values)
        return pose, np.r_[pose.weights + self._rigged.built.binding.rest_weights(), values[self._bone_controls]]

    def samples(self, changes: Floats) -> Steps[tuple[list[Pose], Floats]]:
        """The poses and the inputs at these changes of the controls from rest, (S, C)."""
        sampled = []
        for done, change in enumerate(changes):
            yield Progress(done / len(changes), "Posing the face")
            sampled.append(self.sample(self.rest + change))
        return [pose for pose, _ in sampled], np.array([inputs for _, inputs in sampled])

    def motions(self, poses: Sequence[Pose]) -> Floats:
        """What each does to the vertices that the flesh moves, (N, P, 3)."""
        rig = self._rigged.built.rig
        face = rig.survey.face
        return np.array([(face.posed(p) - face.neutral)[rig.moved] for p in poses], np.float32)

    def _find(self, animated: Floats) -> Steps[Floats]:
        """Each move's change of the controls, (N, C). It covers the values of the scene's animation, (F, C)."""
        controls, moves = self._controls, []
        for index, way in enumerate(np.eye(len(self.rest))):
            yield Progress(index / len(self.rest), "Trying the controls")
            for sign, end in ((1, controls.maximum[index]), (-1, controls.minimum[index])):
                limit = abs(end - self.rest[index])
                reach = min(limit, 1) if controls.keys[index] >= 0 or not limit else self._reach(index, sign, limit)
                if reach:
                    used = np.max(sign * (animated[:, index] - self.rest[index]))
                    moves.append(sign * max(reach, min(used, limit)) * way)
        if not moves:
            raise RigError(f'No control moves "{self._rigged.face.name}". Unmute its keys, or unlock what drives them.')
        return np.array(moves)

    def _posed(self, values: Floats) -> Pose:
        with session.unwatched():
            self._control_rig.show(values)
            pose = self._rigged.pose(bpy.context.evaluated_depsgraph_get(), with_props=False)
        # All that follows from what a corrective's driver reads.
        return Pose(pose.weights, pose.bones, 0 * pose.extra_activations, bends=pose.bends, shaping=pose.shaping)

    def _reach(self, index: int, sign: int, limit: float) -> float:
        """The least change that does all that the control can do, or that takes a key or a bone as far as is usual."""

        def extent(amount: float) -> float:
            pose = self._posed(self.rest + sign * amount * (np.arange(len(self.rest)) == index))
            by_bones = self._bone_extent(pose.bones)
            if by_bones and index not in self._bone_controls:
                self._bone_controls.append(index)
            return min(1, max(by_bones, np.abs(pose.weights - self._at_rest.weights).max(initial=0)))

        low, high, best = 0.0, 0.0, 0.0
        amounts = np.unique((self._controls.spans[index] / 32 * 2.0 ** np.arange(_DOUBLINGS)).clip(0, limit))
        for before, amount in zip([0, *amounts], amounts):
            if best < 1 and (found := extent(amount)) > best + 1e-3:
                low, high, best = before, amount, found
        for _ in range(_HALVINGS if best else 0):
            middle = (low + high) / 2
            low, high = (low, middle) if extent(middle) > best - 1e-3 else (middle, high)
        return high

    def _bone_extent(self, bones: Floats) -> float:
        if np.array_equal(bones, self._at_rest.bones):
            return 0.0
        survey = self._rigged.built.rig.survey
        face = survey.face
        motion = skinned(face.neutral, face.skin_weights, np.eye(3, 4) + bones - self._at_rest.bones) - face.neutral
        upper, lower = (
            motion[np.linalg.norm(face.neutral - survey.features[lip], axis=1).argmin(), 2]
            for lip in ("upper_lip", "lower_lip")
        )
        furthest = np.linalg.norm(motion, axis=1).max()
        return furthest / (_JAW_REACH if upper - lower > furthest / 3 else _BONE_REACH)
