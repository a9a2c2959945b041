"""Live on the ICT face at NORMAL, as in a window at 60 frames a second: what is on screen against the full solve."""

import sys
import time
from collections.abc import Callable, Sequence
from functools import partial

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from muscle_rig.core.arrays import Floats, Ints
from muscle_rig.core.geometry.surface import Surface
from muscle_rig.scene.blender.meshes import vertices
from muscle_rig.scene.playback.display import find_modifier
from muscle_rig.scene.rig.rigged import load_rigged
from muscle_rig.scene.session import session
from muscle_rig.scene.standby import keeping
from sample_scenes.before_and_after import empty_scene_with_add_on
from tools import shared_data
from tools.benchmarks.common import add_face, timed
from tools.benchmarks.release import COMMIT, figures_at_release
from tools.event_loop import as_in_a_window

RATE, COMPARED_EVERY = 60, 7
PRESSES = (
    {"mouthPucker": 1.0},
    {"mouthClose": 0.5, "jawOpen": 0.3},
    {"mouthRollLower": 0.8, "mouthRollUpper": 0.8},
    {"mouthShrugLower": 0.8, "eyeBlink_L": 1.0},
)
REACH = 8.0  # mm: no overlap is looked for deeper
Move = Callable[[], object]


class Bench:
    def __init__(self, preset: str) -> None:
        self.data = shared_data.ict()
        self.face, self.scene = add_face(self.data), bpy.context.scene
        self.scene.render.fps = RATE
        bpy.ops.muscle_rig.build()
        bpy.ops.muscle_rig.precompute()
        self.face.muscle_rig.preset, self.face.muscle_rig.wrinkles = preset, 0  # they take longer than all else
        self.rig = load_rigged(self.face).built.rig

    def shown(self) -> Floats:
        return 1000 * vertices(self.face.evaluated_get(bpy.context.view_layer.depsgraph).data)

    def start(self, is_warm: bool) -> float:
        """From the click to the first corrected face."""
        with as_in_a_window() as loop:
            self.face.muscle_rig.live = False
            bpy.context.view_layer.update()
            if is_warm:
                loop.until(lambda: any(standby.is_warm for standby in session.standbys.values()))
            else:
                keeping.stop_all()
            plain, self.face.muscle_rig.live = self.shown(), True
            return loop.until(lambda: (self.shown() != plain).any())

    def play(self, name: str, moves: Sequence[Move]) -> None:
        follower, shown, seconds, answers = session.followers[self.face.session_uid], {}, [], []
        with as_in_a_window() as loop:
            moves[0]()
            loop.until(lambda: follower.is_settled and not session.live_is_edited)
            began = time.perf_counter()
            for number, move in enumerate(moves):
                time.sleep(max(began + number / RATE - time.perf_counter(), 0))
                seconds.append(timed(move)[1])
                answers.append(follower.answered)
                if number % COMPARED_EVERY == COMPARED_EVERY - 1:
                    shown[number] = self.shown()
                loop.turn()
            rate = len(set(answers)) / (time.perf_counter() - began)
            settling = loop.until(lambda: follower.is_settled)
        full = {number: (moves[number](), self.shown())[1] for number in shown}  # a script waits for it
        plain, plain_seconds = self._plain(moves, list(shown))
        print(f"{name}: {rate:.1f} poses answered a second; the full answer {settling:.2f} s after the last")
        live, alone = (1000 * np.mean(own) for own in (seconds, plain_seconds))
        print(f"  Blender's update: {live:.1f} ms, against {alone:.1f} ms for the plain keys without the add-on")
        moved = np.isin(self.rig.survey.welded, self.rig.moved)
        for label, faces in ("on screen", shown), ("plain keys", plain), ("full solve", full):
            errors = np.array([np.linalg.norm(faces[n] - full[n], axis=1)[moved] for n in shown])
            each, deepest = np.sqrt(np.mean(errors**2, axis=1)), max(map(self._lip_overlap, faces.values()))
            off = f"{np.sqrt(np.mean(each**2)):.3f} mm rms off, {each.max():.3f} in the worst of {len(each)} frames; "
            print(f"  {label}: {off * (faces is not full)}lips at most {deepest:.2f} mm in each other", flush=True)

    def take(self, name: str, first: int, end: int) -> None:
        bpy.ops.muscle_rig.import_capture(filepath=str(shared_data.DATA / "livelink_csv" / shared_data.TAKES[name]))
        self.play(name, [partial(self.scene.frame_set, frame) for frame in range(first, end)])

    def drag(self, press: dict[str, float], share: float) -> None:
        for key in self.face.data.shape_keys.key_blocks[1:]:
            if key.value != (wanted := np.float32(share * press.get(key.name, 0))):
                key.value = wanted
        bpy.context.view_layer.update()

    def _plain(self, moves: Sequence[Move], numbers: list[int]) -> tuple[dict[int, Floats], list[float]]:
        modifier = find_modifier(self.face)
        assert modifier
        with session.unwatched():
            modifier.show_viewport, seconds = False, []
            for move in moves[:RATE]:
                time.sleep(1 / RATE)  # the caches cool as much as under Live
                seconds.append(timed(move)[1])
            plain = {number: (moves[number](), self.shown())[1] for number in numbers}
            modifier.show_viewport = True
        return plain, seconds

    def _lip_overlap(self, points: Floats) -> float:
        lips, lifts = session.standbys[self.face.session_uid].lips, np.zeros(len(self.rig.survey.roles))
        assert lips
        lifts[self.rig.moved[lips.rows]] = lips.lifts
        upper, lower = (np.flatnonzero(sign * lifts[self.rig.survey.welded] > 0.5) for sign in (1, -1))
        surface = Surface(points, self.data.triangles)
        return max(depth(surface, upper, lower), depth(surface, lower, upper))


def depth(surface: Surface, part: Ints, other: Ints) -> float:
    """Of the third deepest vertex of one part in another, since a stray normal in a crease decides nothing."""
    points, normals, depths = surface.vertices, surface.vertex_normals(), [0.0] * 3
    used, corners = np.unique(surface.triangles[np.isin(surface.triangles, other).all(axis=1)], return_inverse=True)
    tree = BVHTree.FromPolygons(points[used].tolist(), corners.reshape(-1, 3).tolist())
    for point, normal in zip(points[part], normals[part]):
        if (met := tree.ray_cast(point, -normal, REACH)[1]) and normal @ met < 0:  # it leaves through a back face
            depths.append(tree.find_nearest(point)[3])
    return sorted(depths)[-3]


def main(preset: str = "LIVING") -> None:
    with empty_scene_with_add_on():
        bench = Bench(preset)
        bench.drag(PRESSES[0], 1)
        bench.start(is_warm=False)  # compiles
        print(f"Start: {bench.start(False):.2f} s with a cold worker, {bench.start(True):.2f} s with a warm one")
        pulls = (1 - np.cos(np.linspace(0, 2 * np.pi, RATE))) / 2
        bench.play("dragged keys", [partial(bench.drag, press, pull) for press in PRESSES for pull in pulls])
        bench.take("speech", 1, 320)
        bench.take("range of motion", 1200, 1800)
    then = figures_at_release("live")
    print(f"At {COMMIT}, under DEFAULT: start {then['start']:.1f} s; {1 / then['frame']:.1f} answers a second")


if __name__ == "__main__":
    main(*sys.argv[1:])
