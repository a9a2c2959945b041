"""Fetch the landmark model from its maker. It is under Apache-2.0, and an extension may bundle only CC0 assets."""

import hashlib
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

from ..errors import RigError
from ..files import written_whole
from ..progress import Progress, Steps

_BLOCK, _PATIENCE = 2**16, 20  # bytes, and seconds


class Release(NamedTuple):
    url: str
    size: int
    sha256: str


LANDMARKER = Release(
    "https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/float16/1/face_landmarker.task",
    3_758_596,
    "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff",
)


def download(release: Release, path: str) -> Steps[str]:
    remedy, data = f"Try again, or download {release.url} and choose it as the Landmark Model.", bytearray()
    try:
        yield Progress(0.0, "Downloading the landmark model")
        with urlopen(release.url, timeout=_PATIENCE) as response:
            while len(data) <= release.size and (block := response.read(_BLOCK)):
                data += block
                yield Progress(min(len(data) / release.size, 1), "Downloading the landmark model")
    except (OSError, HTTPException) as error:
        raise RigError(f"The landmark model could not be downloaded: {error}. {remedy}") from None
    if hashlib.sha256(data).hexdigest() != release.sha256:
        raise RigError(f"What was downloaded is not the landmark model. {remedy}")
    with written_whole(Path(path)) as file:
        file.write(data)
    return path
