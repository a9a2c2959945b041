"""Where the target's lips or lids are sealed, the source's are held together before anything is carried over."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from ..arrays import Floats
from ..geometry.ramps import smoothstep
from .rims import MOUTH, Rim

MOST_LID_TRAVEL = 3.5  # mm
MOST_LIP_TRAVEL = 9.0  # mm: how far lips that stay together can be drawn against the jaw
_HARMLESS = 2.5  # mm: a key that changes a gap by less stretches nothing much
_FATES = {"LIMIT": "limited", "SKIP": "skipped", "STRETCH": "that stretch skin across them"}


def stretches(sealed: Mapping[str, Rim], displacement: Floats) -> bool:
    """sealed: the source's rims that the target lacks. displacement: the source's, (V, 3)."""
    return any(_travel(rim, displacement) > _HARMLESS for rim in sealed.values())


def limited(sealed: Mapping[str, Rim], displacement: Floats) -> Floats:
    for name, rim in sealed.items():
        travel = max(_travel(rim, displacement), 1e-9)
        if name == MOUTH:
            near = smoothstep(
                np.linalg.norm(rim.points - rim.edges(rim.points).mean((0, 1)) - (0, 20, -30), axis=1), 170, 70
            )
            kept = 1 - (1 - min(1, MOST_LIP_TRAVEL / travel)) * near * smoothstep(rim.points[:, 2], 0, -25)
            displacement = displacement * kept[:, None]
            edges = rim.edges(displacement)
            displacement = displacement + rim.spread(edges.mean(0) - edges)
        else:
            near = smoothstep(np.linalg.norm(rim.points - rim.edges(rim.points).mean((0, 1)), axis=1), 32, 16)
            displacement = displacement * (1 - (1 - min(1, MOST_LID_TRAVEL / travel)) * near)[:, None]
    return displacement


def warnings(sealed: Collection[str], straining: Sequence[str], if_sealed: str) -> Iterator[str]:
    """straining: the keys that stretch what is sealed."""
    if sealed:
        what = " and ".join(sorted({"lips" if name == MOUTH else "lids" for name in sealed}, reverse=True))
        keys = f"Keys {_FATES[if_sealed]}: {listed(straining)}. " if straining else ""
        yield f"The target's {what} are sealed. {keys}Build it without keys to have a copy cut open."


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:6]) + f" and {len(names) - 6} more" * (len(names) > 6)


def _travel(rim: Rim, displacement: Floats) -> float:
    """How far the edges move from or towards each other."""
    return float(np.linalg.norm(np.diff(rim.edges(displacement), axis=0), axis=2).max())
