"""Arguments for any operator, from what it declares: mostly such as an artist gives, and sometimes wrong."""

import shutil
from pathlib import Path

import bpy
import numpy as np

import heads
from sample_scenes.videos import read_video, write_video

RELEASED = Path(__file__).parents[2] / "released" / "version_1"
CLIP = heads.DATA / "grid_clips" / "pwij3p.mpg"
MODEL = heads.DATA / "mediapipe_models" / "face_landmarker_v2_with_blendshapes.task"
WRONG = 0.12  # the chance of each argument

_FILES = {
    "capture_video": "clip.mp4",
    "import_capture": "take.csv",
    "import_curves": "curves.json",
    "load_feature_points": "feature_points.json",
    "load_template": "muscles.json",
    "save_feature_points": "out/points.json",
    "save_template": "out/template.json",
    "export_activations": "out/activations.csv",
    "export_rules": "out/rules.json",
    "export_for_engine": "out/face.glb",
}
# So that one call takes seconds, and opens no browser.
_FIXED = {"quality": "DRAFT", "samples": 50, "most_keys": 4, "size": 256, "most_masks": 6, "page": "no such page"}
_LEFT_ALONE = {"rna_type", "filter_glob", "check_existing", "is_browsing", "replace"}


def write_inputs(folder):
    (folder / "out").mkdir()
    for name in "curves.json", "feature_points.json", "muscles.json":
        shutil.copy(RELEASED / name, folder)
    (folder / "take.csv").write_text("Frame,jawOpen,mouthPucker\n1,0,0.2\n2,0.5,0\n3,0.1,0.9\n")
    (folder / "junk.txt").write_bytes(b"\x00\xff not what it should be")
    if CLIP.exists():
        write_video(folder / "clip.mp4", read_video(CLIP)[55:60], np.arange(5) / 25)


def arguments(name, chance, folder):
    declared = getattr(bpy.ops.muscle_rig, name).get_rna_type().properties
    chosen = {
        own.identifier: _value(name, own, chance, folder) for own in declared if own.identifier not in _LEFT_ALONE
    }
    return {argument: value for argument, value in chosen.items() if value is not None}


def _value(operator, declared, chance, folder):
    """None leaves it at its default."""
    name, is_wrong = declared.identifier, chance.random() < WRONG
    if name in _FIXED:
        return _FIXED[name]
    if declared.type == "ENUM":
        return chance.choice(declared.enum_items.keys())
    if declared.type == "BOOLEAN":
        return chance.random() < (0.2 if name == "estimate_lens" else 0.6)
    if name in ("frame_start", "frame_end", "frame", "index", "chunk_size"):
        usual = {"frame_start": (1, 2), "frame_end": (2, 4), "index": (0, 1)}.get(name, (1, 4))
        return chance.randint(*((-2, 6) if is_wrong else usual))
    if name == "location":
        return [chance.uniform(-0.06, 0.06) for _ in range(3)]
    if name == "filepath":
        bad = "nowhere/at/all.json", "out", "junk.txt" if "out/" not in _FILES[operator] else "out/ü ß.x"
        return str(folder / (chance.choice(bad) if is_wrong else _FILES[operator]))
    if name == "folder":
        return str(folder / ("junk.txt" if is_wrong else "cache"))
    if name == "model_path":
        return str(folder / "junk.txt" if is_wrong else MODEL) if operator.endswith(("video", "curves")) else None
    if name == "muscle":
        return "no such muscle" if is_wrong else chance.choice(["mentalis.L", "risorius.L", None])
    if name == "object" or (is_wrong and name in ("target", "source", "collection")):
        return chance.choice([*sorted(bpy.data.objects.keys()), "Nobody"])
    return {"target": "Scan", "source": "Source", "only": "pout", "item": "jawOpen"}.get(name)
