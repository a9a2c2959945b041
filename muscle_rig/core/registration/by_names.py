"""Where keys act whose names say that they shut the eyes or open the mouth, in the usual conventions."""

import re
from unicodedata import normalize

import numpy as np

from ..arrays import Floats
from .skin import Skin

# ARKit, VRM and VRoid, MMD, VRChat and Oculus, Character Creator, Daz, and plain words.
_BLINKS = re.compile(r"blink|wink|eyes?_?close|close_?eye|lid_?close|まばたき|瞬き|ウィンク|ウインク|目閉じ")
_OPENINGS = re.compile(r"(jaw|mouth)_?open|open_?(jaw|mouth)|(^|mth_|viseme_|v_|mouth_)(aa?|ah|oh?)$|^[あお]$|口開け")


def named_places(skin: Skin) -> tuple[Floats, Floats] | None:
    """The eye at positive x and the mouth, in the skin's frame, whose midline is at x = 0."""
    names = [re.sub(r"[ .-]", "_", normalize("NFKC", name).lower()) for name in skin.face.key_names]
    eye, mouth = (_place(skin, [bool(kind.search(name)) for name in names]) for kind in (_BLINKS, _OPENINGS))
    if eye is None or mouth is None or not 0.1 * abs(eye[2] - mouth[2]) < eye[0] < 2 * abs(eye[2] - mouth[2]):
        return None
    return eye, mouth * (0, 1, 1)


def _place(skin: Skin, is_named: list[bool]) -> Floats | None:
    """Where these keys move things most, with both sides folded together."""
    places = []
    for key in np.flatnonzero(is_named):
        sizes = np.linalg.norm(skin.face.key(key), axis=1) * (skin.areas > 0)
        if sizes.any():
            places.append(
                np.average(np.c_[np.abs(skin.points[:, 0]), skin.points[:, 1:]], 0, (sizes / sizes.max()) ** 2)
            )
    return np.median(places, axis=0) if places else None
