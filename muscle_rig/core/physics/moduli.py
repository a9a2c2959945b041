"""How stiff living tissue is, by layer and age. The settings' moduli are the rubber's, and scale these too."""

import numpy as np

from ..arrays import Floats
from .settings import Settings

WEIGHT = 0.0098  # kPa for each mm of flesh, at 1 g
GRAVITY = 9810.0  # mm / s^2
LEAN, FAT, MUSCLE = 3.0, 0.42, 0.6  # shear moduli, kPa. A slack muscle's adds to that of the flesh around it
SKIN_TENSION = 9.0  # kPa mm: 10 kPa through 0.9 mm of dermis
SKIN_STIFFENING = 60.0  # a stretch of e adds this times e^2 of that tension
_HALVING_YEARS = 40.0


def stress_scale(settings: Settings) -> float:
    """What the stresses that are stated for the rubber, those of fibres and contact too, are multiplied by."""
    return LEAN / Settings.shear_modulus if settings.living else 1.0


def firmness(settings: Settings) -> float:
    """Of fat, skin and ligaments, against those of a face of 30."""
    return float(2 ** ((Settings.age - settings.age) / _HALVING_YEARS))


def taut(load: float, limit: float) -> float:
    """The share of a load, in g, that acts. Fat is soft only until its fibres are taut, and then moves no further."""
    return float((1 + (load / limit) ** 3) ** (-1 / 3))


def by_fat(fat: Floats, lean: float, padded: float) -> Floats:
    """From one value to the other, on a logarithmic scale."""
    return lean * np.power(padded / lean, fat)
