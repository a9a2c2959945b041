"""All that a fit is told of one frame."""

from dataclasses import dataclass

from ...footage.curves import Curve
from ...footage.picture import Picture
from .view import View


@dataclass(frozen=True)
class Frame:
    number: int
    picture: Picture
    curves: dict[str, Curve]  # in the picture's pixels
    view: View  # with the head where the scene has it
