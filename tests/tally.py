"""The tally of docs/figures.md, and a contact sheet in build/gallery: `python tests/tally.py [KIND ...]`."""

import sys
import time

import numpy as np
from PIL import Image

from gallery import judging
from gallery.kinds import KINDS
from muscle_rig.core.geometry.parallel_rays import first_hits
from muscle_rig.core.geometry.surface import Surface, unit
from muscle_rig.core.geometry.winding import pieces, sides
from muscle_rig.core.overlays.anatomy_view import AnatomyView
from muscle_rig.scene.rig.rigged import load_morphs, load_rigged
from sample_scenes.before_and_after import BUILD, empty_scene_with_add_on
from sample_scenes.sheet import tiled

SHOWN, JUDGED = 5, 30  # of the largest keys
PIXELS, WIDTH, YAW = 170, 210.0, np.radians(-20)
SKIN, BONE, MUSCLE, CORRECTED = np.array([(242, 194, 168), (235, 228, 200), (200, 60, 55), (60, 120, 255)])
LOOSE = np.array([150, 160, 150])


def picture(points, triangles, colours):
    """A quick one, of canonical points. colours: at the vertices."""
    turned = Surface(
        (points - (0, 20, -30)) @ np.array([(np.cos(YAW), np.sin(YAW), 0), (-np.sin(YAW), np.cos(YAW), 0), (0, 0, 1)]),
        triangles,
    )
    hits, shares, _ = first_hits(
        turned, ((np.indices((PIXELS, PIXELS)).T.reshape(-1, 2) + 0.5) / PIXELS - 0.5) * (WIDTH, -WIDTH)
    )
    normals = unit(turned.area_vectors())[hits]
    light = 0.25 + 0.75 * (normals * -np.sign(normals[:, 1:2]) @ unit(np.array([0.3, -1, 0.5]))).clip(0)
    colours = np.einsum("pc,pci->pi", shares, np.broadcast_to(colours, points.shape)[triangles[hits]])
    return Image.fromarray((colours * light[:, None]).clip(28, 255).astype(np.uint8).reshape(PIXELS, PIXELS, 3))


def x_ray(face):
    rig = load_rigged(face).built.rig
    surfaces = AnatomyView(rig, load_morphs(face)).surfaces
    surfaces = {name: own for name, own in surfaces.items() if "lesh" not in name}
    starts = np.cumsum([0, *(len(own.vertices) for own in surfaces.values())])
    colours = [np.tile(MUSCLE if "uscle" in name else BONE, (len(own.vertices), 1)) for name, own in surfaces.items()]
    triangles = [own.triangles + start for own, start in zip(surfaces.values(), starts)]
    return picture(*map(np.concatenate, ([own.vertices for own in surfaces.values()], triangles, colours)))


def row_of(face, names, shapes, triangles):
    """A simulated picture is blue where it differs from the plain one, wholly so from 2 mm."""
    _, firsts, copies = np.unique(shapes[0, 0], axis=0, return_index=True, return_inverse=True)
    welded, nose = firsts[copies.ravel()], first_hits(Surface(shapes[0, 0], triangles), np.array([(1.0, -25)]))[0]
    labels = pieces(sides(welded[triangles]), len(welded))[welded]
    own = np.where(labels[:, None] == labels[triangles[nose, 0]], SKIN, LOOSE)
    row = [picture(shapes[0, 0], triangles, own), ("X-ray", x_ray(face))]
    for name, (plain, simulated) in zip(names[:SHOWN], shapes.swapaxes(0, 1)[1:]):
        colours = own + (np.linalg.norm(simulated - plain, axis=1, keepdims=True) / 2).clip(max=1) * (CORRECTED - own)
        label = name[-18:] if name.isascii() else f"key {len(row) // 2}"
        row += [(label, picture(plain, triangles, own)), ("simulated", picture(simulated, triangles, colours))]
    return row


def tally(name):
    face, start = KINDS[name](), time.perf_counter()
    try:
        face = judging.built(face, "NORMAL")
    except RuntimeError as error:
        return f"refused: {str(error).strip()}"
    seconds, names, triangles = time.perf_counter() - start, judging.performed(face, JUDGED), judging.triangles_of(face)
    shapes = judging.plain_and_simulated(face, 1 + len(names))
    verdicts = dict(zip(names, judging.verdicts(shapes, triangles)))
    rest, *row = row_of(face, names, shapes, triangles)
    tiled([(name, rest), *row], 2 + 2 * SHOWN).save(BUILD / "gallery" / f"{name}.png")
    change, crossings, flipped = np.max(list(verdicts.values()), axis=0)
    worse = {key: np.round(own).tolist() for key, own in verdicts.items() if own.is_worse(bool(face.data.shape_keys))}
    return (
        f"built in {seconds:.0f} s; neutral {np.abs(np.subtract(*shapes[:, 0])).max():.2f} mm; "
        f"a muscle pulls {judging.pull_of_a_muscle(face):.1f} mm; "
        f"changed by {change:.0f}%, crossings {crossings:+.0f}%, flipped {flipped:.0f}; worse: {worse or 'none'}"
    )


if __name__ == "__main__":
    (BUILD / "gallery").mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:] or KINDS:
        with empty_scene_with_add_on():
            print(f"| {name} | {tally(name)}", flush=True)
