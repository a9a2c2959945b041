"""Where the scene does not show the plate as it was filmed. Each is named, with its remedy; none stops the work."""

from collections.abc import Iterator

import numpy as np

from ..blender.timeline import frame_rate
from .plate import Plate

_SAME_RATE = 5e-4  # half of the difference between 24 and 23.976
_SAME_SHAPE = 0.015  # a stretch that moves the lips by a millimetre


def mismatches(plate: Plate) -> Iterator[str]:
    render, source = plate.scene.render, plate.footage.source
    movie = plate.footage.movie if source.source == "MOVIE" else None
    rate = frame_rate(plate.scene)
    if movie and abs(movie.rate / rate - 1) > _SAME_RATE:
        yield (
            f"The movie has {movie.rate:.5g} frames a second and the scene {rate:.5g}, so the face plays too "
            f"{'slowly' if rate < movie.rate else 'quickly'} for its sound. Set the Frame Rate to {movie.rate:.5g}."
        )

    # The width of a pixel over its height. One that the artist has set is meant, whatever the file says.
    shown, filmed = np.divide(*plate.framing.spacing[::-1]), movie.pixel_aspect if movie else 1.0
    stated = np.divide(*source.display_aspect), render.pixel_aspect_x / render.pixel_aspect_y
    if all(abs(shown / aspect - 1) > _SAME_SHAPE for aspect in (filmed, *(own for own in stated if own != 1))):
        width, height = plate.size
        yield (
            f"The camera shows the plate {abs(shown / filmed - 1):.0%} too {'wide' if shown > filmed else 'narrow'}, "
            f"which distorts the face. Set the scene's Resolution to {round(width * filmed)} x {height}, "
            "and the background image's Frame Method to Stretch."
        )
