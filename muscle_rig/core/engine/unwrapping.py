"""Where a face's wrinkles lie in its own UVs, and whether pictures can hold them there."""

from dataclasses import dataclass, fields

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..errors import RigError
from .texels import coverage, uv_areas

MOST_TILES = 8
_FIRST_TILE, _TILES_ACROSS, _TILES_UP = 1001, 10, 100  # UDIM
_CHECKED_SIZE = 1024
_MOST_FLAWED = 0.01  # of the wrinkles' area: most unwrappings fold a little at the lips and lids
_COLLAPSED = 1e-12  # UV area for each mm^2: a texel of a 4K picture would be 240 mm wide
WITHOUT_WRINKLES = "or turn Wrinkles off in the export's options"


@dataclass(frozen=True)
class Unwrapped:
    """Triangles of the artist's meshes at rest, with all that is at their corners. In the canonical frame."""

    vertices: Ints  # (T, 3), of the surveyed face
    points: Floats  # (T, 3, 3)
    uvs: Floats  # (T, 3, 2)
    frames: Floats  # (T, 3, 3, 3): MikkTSpace's tangent, bitangent and normal
    materials: Ints  # (T,)

    def __getitem__(self, rows: Bools) -> "Unwrapped":
        return Unwrapped(*(getattr(self, field.name)[rows] for field in fields(self)))

    def of_materials(self, numbers: Ints) -> "Unwrapped":
        return self[np.isin(self.materials, numbers)]

    @property
    def areas(self) -> Floats:
        """In mm^2, (T,)."""
        return np.linalg.norm(np.cross(*(self.points[:, 1:] - self.points[:, :1]).swapaxes(0, 1)), axis=1) / 2

    @property
    def squares(self) -> Ints:
        """The corner of the unit square that each lies in, (T, 2)."""
        return np.floor(self.uvs.mean(axis=1)).astype(int)


@dataclass(frozen=True)
class Sheet:
    """What one set of pictures covers."""

    wrinkled: Unwrapped
    squares: Ints  # (N, 2): the corner of each picture in UV space
    is_udim: bool  # or else there is one picture, which repeats
    is_crowded: bool  # other polygons of its materials would show these pictures too, as teeth often would
    overlap: float  # the share of its texels that are used twice

    @property
    def tiles(self) -> list[int | None]:
        """The pictures' UDIM numbers."""
        return (_FIRST_TILE + self.squares @ (1, _TILES_ACROSS)).tolist() if self.is_udim else [None]

    def texel_width(self, size: int) -> float:
        """On the skin, in mm."""
        return float(np.sqrt(self.wrinkled.areas.sum() / np.abs(uv_areas(self.wrinkled.uvs)).sum()) / size)


def lay_out(triangles: Unwrapped, is_wrinkled: Bools, name: str) -> list[Sheet]:
    """One sheet; or one for each material, where materials share UV space. name: of the face, for errors."""
    wrinkled = triangles[is_wrinkled]
    is_collapsed = ~(np.abs(uv_areas(wrinkled.uvs)) > _COLLAPSED * wrinkled.areas)
    if not np.isfinite(wrinkled.uvs).all() or wrinkled.areas[is_collapsed].sum() > _MOST_FLAWED * wrinkled.areas.sum():
        raise RigError(f'The UVs of "{name}" have no area where its wrinkles lie. Unwrap it, {WITHOUT_WRINKLES}.')
    others, materials = triangles[~is_wrinkled], np.unique(wrinkled.materials)
    for groups in ([materials], materials[:, None]):
        sheets = [_sheet(wrinkled.of_materials(group), others.of_materials(group), name) for group in groups]
        if (overlap := max(sheet.overlap for sheet in sheets)) <= _MOST_FLAWED:
            return sheets
    raise RigError(
        f'The UVs of "{name}" overlap over {overlap:.0%} of its wrinkles, as they do when its halves are mirrored. '
        f"Give each side its own place or UDIM tile, {WITHOUT_WRINKLES}."
    )


def _sheet(wrinkled: Unwrapped, others: Unwrapped, name: str) -> Sheet:
    squares = np.unique(wrinkled.squares, axis=0)
    has_numbers = bool(((squares >= 0) & (squares < (_TILES_ACROSS, _TILES_UP))).all())
    if len(squares) > (MOST_TILES if has_numbers else 1):
        raise RigError(
            f'The wrinkles of "{name}" lie in {len(squares)} squares of UV space. '
            f"Pack its UVs into one, or into at most {MOST_TILES} UDIM tiles, {WITHOUT_WRINKLES}."
        )
    is_udim = has_numbers and (len(squares) > 1 or bool((others.squares != squares).any()))
    used, twice, shared = 0, 0, 0
    for square in squares:
        once, again = coverage(wrinkled.uvs - square, _CHECKED_SIZE)
        beside = coverage(others.uvs - (square if is_udim else others.squares[:, None]), _CHECKED_SIZE)[0]
        used, twice, shared = used + once.sum(), twice + again.sum(), shared + (once & beside).sum()
    return Sheet(wrinkled, squares, is_udim, bool(shared > 1e-3 * used), float(twice / max(used, 1)))
