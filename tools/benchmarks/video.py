"""Capture from Video on the ICT face: against the model's own scores, its stillness, its speed and its memory.

It takes the path of a landmark model, if not the shared one.
"""

import sys
import tempfile
import tracemalloc
from contextlib import closing
from itertools import count, cycle, islice
from pathlib import Path
from time import perf_counter
from unittest.mock import patch

import numpy as np
from PIL import Image

from muscle_rig.core.arrays import Floats
from muscle_rig.core.capture.matching import match_keys
from muscle_rig.core.errors import RigError
from muscle_rig.core.footage.landmark_model import ExpressionModel, LandmarkModel
from muscle_rig.core.footage.landmarks import MESH_COUNT, RIGID, SCORE_NAMES, SCORED
from muscle_rig.core.progress import finish
from muscle_rig.core.registration.surveying import survey_face
from muscle_rig.core.video import solving
from muscle_rig.core.video.capturing import Job, capture, examine
from muscle_rig.core.video.character import read_character
from muscle_rig.core.video.following import observations
from muscle_rig.core.video.heads import LIDS, MIDDLE, aligned, gaps
from muscle_rig.core.video.movie import Movie
from muscle_rig.core.video.retiming import Performance
from sample_scenes.videos import read_video, write_video
from tools import shared_data
from tools.benchmarks.common import timed

CLIPS = shared_data.DATA / "grid_clips"
# Model-labelled frames, counted from 0: the lips are shut; the lids are.
SHUT = {"pwij3p.mpg": ([11, 43, 64], [35, 49]), "lwbsza.mpg": ([21, 27], []), "sbia1a.mpg": ([20, 69], [])}
RATE = 25


class Bench:
    def __init__(self, model: Path) -> None:
        self.model, self.scorer, self.survey = model, ExpressionModel(model), survey_face(shared_data.ict())
        self.limits = dict.fromkeys(self.survey.face.key_names, (0.0, 1.0))
        self.character = read_character(self.survey, self.scorer.average_face, self.limits)
        x, _, z = self.scorer.average_face.T
        self.held_back = np.setdiff1d(np.flatnonzero((np.abs(x) < 50) & (z < -40)), np.r_[SCORED, RIGID])

    def captured(self, video: Path, fps: float = RATE) -> Performance:
        return finish(capture(Job(str(video), str(self.model), False), self.survey, self.limits, 1, fps))

    def without_held_back(self, video: Path) -> Floats:
        precisions = solving._precisions(self.scorer.average_face)
        precisions[self.held_back] = 0
        with patch.object(solving, "_precisions", lambda _: precisions):
            return self.captured(video).weights

    def against_scores(self, name: str) -> None:
        """Each way gets the actor's shape for nothing, since a point's mean error is left out."""
        with closing(Movie(CLIPS / name)) as movie:
            seen = [own for _, own in observations(movie.stills(), LandmarkModel(self.model)) if own is not None]
        pixels, columns = np.array(seen)["points"], match_keys(SCORE_NAMES, self.character.key_names)
        scores = np.array([self.scorer.scores(own[:, :2]) for own in pixels])
        free = np.transpose([scores[:, columns[key]].mean(1) for key in self.character.key_names])
        average = np.pad(self.scorer.average_face, ((0, pixels.shape[1] - MESH_COUNT), (0, 0)))
        truth = aligned(pixels, aligned(pixels, average).points.mean(0)).points[:, self.held_back, ::2]
        (lips, lids), travel = SHUT[name], self.character.rest_gaps[LIDS] - self.character.shut_lids
        for label, weights in {
            "no keys": 0 * free,
            "scores": free,
            "ours": self.without_held_back(CLIPS / name),
        }.items():
            moves = np.tensordot(weights, self.character.motions, 1)
            miss = np.sqrt((moves[:, self.held_back, ::2] - truth).var(0).sum(1).mean())
            blinks = f"; a blink leaves {1 + (gaps(moves)[lids, LIDS] / travel).max():.0%} open" if lids else ""
            apart = np.abs(gaps(moves)[lips, MIDDLE]).max()
            print(f"{name}, {label}: held-back points {miss:.2f} mm; shut lips are off by {apart:.1f} mm{blinks}")

    def jitter(self, name: str, folder: Path) -> None:
        """One frame, with new noise of 2% each time."""
        still, random = read_video(CLIPS / name)[-3], np.random.default_rng(0)
        pictures = (random.normal(still, 5).clip(0, 255) for _ in range(75))
        acted = self.captured(write_video(folder / "still.mp4", pictures, np.arange(75) / RATE))
        points = self.scorer.average_face
        skin = np.tensordot(acted.weights, self.character.motions[:, :MESH_COUNT], 1)
        whole = skin + np.cross(acted.head[:, None], points - (0, 75, -55))
        face, head = (np.sqrt(own.var(0).sum(1).mean()) for own in (skin, whole))
        print(f"{name}, held still: {face:.3f} mm rms; with the head's turns about the neck {head:.3f}")

    def refusal(self, folder: Path) -> None:
        pictures = (np.full((1080, 1920, 3), n % 200, np.uint8) for n in range(300))
        video, start = write_video(folder / "empty.mp4", pictures, np.arange(300) / 30), perf_counter()
        try:
            finish(examine(Job(str(video), str(self.model), False)))
        except RigError:
            print(f"1080p without a face is refused in {perf_counter() - start:.1f} s")

    def speed(self, folder: Path) -> None:
        """A phone's portrait HEVC, from a clip that is played forth and back."""
        clip = read_video(CLIPS / "pwij3p.mpg")[:, :, 100:262]
        for size, rate, lengths in ((1080, 1920), 30, (20, 60)), ((1080, 1920), 60, (10,)), ((2160, 3840), 30, (5,)):
            large = [np.rot90(np.array(Image.fromarray(own).resize(size))) for own in clip]
            for seconds in lengths:
                pictures, times = islice(cycle(large + large[::-1]), rate * seconds), (n / rate for n in count())
                video = write_video(folder / "phone.mov", pictures, times, "libx265", degrees=-90)
                took = timed(self.captured, video, rate)[1]
                tracemalloc.start()
                self.captured(video, rate)
                peak = tracemalloc.get_traced_memory()[1] / 1e6
                tracemalloc.stop()
                print(f"{size[0]}p{rate}, {seconds} s: {seconds / took:.2f} times as fast as it plays; {peak:.0f} MB")


def main(model: str = "") -> None:
    bench = Bench(Path(model) if model else next(shared_data.DATA.glob("mediapipe_models/*.task")))
    with tempfile.TemporaryDirectory() as folder:
        for name in SHUT:
            bench.against_scores(name)
            bench.jitter(name, Path(folder))
        bench.refusal(Path(folder))
        bench.speed(Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
