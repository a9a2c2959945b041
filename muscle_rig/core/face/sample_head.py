"""The sample face as arrays: MakeHuman's head and neck with Mika Suominen's 52 Face Units, both CC0."""

from dataclasses import dataclass
from pathlib import Path

from .. import packing
from ..arrays import Floats, Ints
from ..errors import RigError

PATH = Path(__file__).with_name("sample_head.npz")  # tools/sample_head.py makes it
PARTS = "skin", "left eye", "right eye", "upper teeth", "lower teeth", "tongue"


@dataclass(frozen=True)
class Head:
    """In metres, Z up, -Y front, with the origin between the centres of the eyeballs."""

    vertices: Floats  # (V, 3)
    quads: Ints  # (Q, 4)
    keys: dict[str, Floats]  # displacements, (V, 3)
    parts: Ints  # (Q,): an index into PARTS
    uvs: Floats  # (Q, 4, 2): MakeHuman's, so its skins fit
    lips: Floats  # (V,): 1 on the red of the lips and inside the mouth, 0 elsewhere


def check_present() -> None:
    if not PATH.exists():
        raise RigError("This copy of Muscle Rig lacks the sample face. Install it again, as a zip or with pip.")


def read_head() -> Head:
    check_present()
    with PATH.open("rb") as file:
        return packing.load(file, Head)
