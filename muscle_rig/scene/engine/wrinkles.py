"""The wrinkles of an export: where they lie, their masks and rules, and their pictures."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...core.arrays import Floats, Ints
from ...core.bake.correctives import Correctives
from ...core.bake.sampling import Mixer, lone_moves
from ...core.engine import manifest
from ...core.engine.manifest import Json
from ...core.engine.masks import Masks
from ...core.engine.pictures import mask_pictures, normal_maps
from ...core.engine.sampled_depths import learn_masks, line_visibilities
from ...core.errors import RigError
from ...core.progress import Progress, Steps, within
from ...core.skin.wrinkles import Wrinkles
from ...core.worker.process import Runner
from ..bake.moves import Moves
from ..rig.rigged import Rigged
from ..skin.reading import read_wrinkles
from .unwrapping import Layout, read_layout

_POSES, _MOST_PLAYED = 1_000, 250
_MASK_SHRINK = 4  # masks are smooth, and need fewer texels
_WIDEST_TEXEL = 0.6  # mm: crow's feet are 2 to 3 mm apart
_SOME_OVERLAP = 1e-3


@dataclass(frozen=True)
class Lines:
    wrinkles: Wrinkles
    layout: Layout

    def warnings(self, size: int) -> list[str]:
        sheets, found = self.layout.sheets, []
        if (overlap := max(sheet.overlap for sheet in sheets)) > _SOME_OVERLAP:
            found.append(f"The UVs overlap over {overlap:.1%} of the wrinkles, which are wrong there. Relax them.")
        if (width := max(sheet.texel_width(size) for sheet in sheets)) > _WIDEST_TEXEL:
            found.append(
                f"A texel is {width:.1f} mm wide on the skin, so fine wrinkles are lost. "
                "Choose a larger size, or give the face more of the UV space."
            )
        return found


def find_lines(rigged: Rigged) -> Lines | None:
    """None if the face can show no line."""
    wrinkles = read_wrinkles(rigged)
    has_lines = line_visibilities(wrinkles, rigged.built.rig.survey.face).any(axis=1)
    if not has_lines.any():
        return None
    return Lines(
        wrinkles, read_layout(rigged, has_lines, np.isin(np.arange(len(has_lines)), wrinkles.folding.vertices))
    )


def masks_for(
    rigged: Rigged, wrinkles: Wrinkles, correctives: Correctives, moves: Moves, frames: range, most: int, run: Runner
) -> Steps[tuple[Masks, float]]:
    """As `learn_masks` gives them."""
    rig = rigged.built.rig
    reaches, played = yield from within(0, 0.05, moves.survey(frames))
    lone = lone_moves(len(reaches)) @ reaches
    poses, inputs = yield from within(0.05, 0.1, moves.samples(lone[: len(reaches)]))
    needs = np.linalg.norm(correctives(inputs), axis=1)
    mixes = Mixer(rig.survey.face.neutral[rig.moved], moves.motions(poses), needs).draw(
        _POSES, np.random.default_rng(1)
    )
    changes = np.r_[0 * lone[:1], lone, played[:_MOST_PLAYED], mixes @ reaches]
    poses, inputs = yield from within(0.1, 0.2, moves.samples(changes))
    return (yield from within(0.2, 1, run(learn_masks, wrinkles, rig, correctives, poses, inputs, most)))


def write_pictures(
    lines: Lines, masks: Masks, model: Path, size: int, is_green_up: bool, run: Runner
) -> Steps[list[list[Json]]]:
    """Beside the model. Returns each sheet's tiles, for the manifest."""
    sheets, entries = lines.layout.sheets, []
    shares = iter(np.linspace(0, 1, 1 + sum(len(sheet.squares) for sheet in sheets)).repeat(2)[1:].tolist())
    for number, sheet in enumerate(sheets):
        entries.append(manifest.tile_entries(f"{model.stem}.{f'{number}.' * (len(sheets) > 1)}", sheet, masks))
        for square, tile in zip(sheet.squares, entries[-1]):
            start, end = next(shares), next(shares)
            drawing = run(normal_maps, lines.wrinkles, sheet.wrinkled, square, size, is_green_up)
            normals = yield from within(start, end, drawing)
            drawing = run(mask_pictures, masks.values, sheet.wrinkled, square, size // _MASK_SHRINK)
            shades = yield from within(end, end, drawing)
            for name, picture in zip(tile["normal_maps"] + tile["masks"], [*normals, *shades], strict=True):
                yield Progress(end, f"Writing {name}")
                _save(picture, model.with_name(name))
    return entries


def _save(picture: Ints, path: Path) -> None:
    pixels: Floats = np.ones((*picture.shape[:2], 4), np.float32)
    pixels[..., :3] = picture / np.float32(255)
    image: Any = bpy.data.images.new(path.name, *picture.shape[:2], is_data=True)
    try:
        image.pixels.foreach_set(pixels.ravel())
        image.file_format = "PNG"
        image.save(filepath=str(path))
    except RuntimeError as error:
        raise RigError(f'"{path.name}" cannot be written. Make room, or choose another place.') from error
    finally:
        bpy.data.images.remove(image)
