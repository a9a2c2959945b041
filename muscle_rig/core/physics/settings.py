"""What the artist can set about the simulation."""

from dataclasses import dataclass, field

from ..arrays import Floats


@dataclass(frozen=True)
class MuscleSettings:
    strength: float = 1.0  # times the peak fibre stress
    track_stiffness: float = 1.0  # times the muscles' common track stiffness
    # The activation curve rises smoothly from 0 to 1 between these multiples of the template's shortening.
    onset: float = 0.0
    saturation: float = 1.0


@dataclass(frozen=True)
class Settings:
    follow_sculpt: float = 1.0  # s, 0 to 1
    flesh_tracks: float = 1.0  # times the weak tracks outside muscles; 0 is the paper's model
    shear_modulus: float = 160.0  # kPa, 2 (c1 + c2), with c1 = 3 c2
    bulk_modulus: float = 10_000.0  # kPa
    fibre_stress: float = 300.0  # kPa
    muscle_track_length: float = 7.0  # mm: how far a correction spreads in muscle
    flesh_track_length: float = 12.0  # mm: and outside it
    tolerance: float = 0.05  # mm
    activation: bool = True
    contact: bool = True
    back_off: bool = True  # where trying the keys showed that the correction does harm
    subdivided: bool = False  # the skin is shown subdivided, which shrinks the lips
    leave_all_as_sculpted: bool = False  # h = 1 for every key
    as_sculpted: dict[str, float] = field(default_factory=dict)  # h, by key name; 0 where absent
    muscles: dict[str, MuscleSettings] = field(default_factory=dict)  # by muscle name; the default where absent
    # Painted maps, (V,) on the surveyed face's vertices, that multiply the setting of the same meaning.
    follow_sculpt_map: Floats | None = None
    flesh_tracks_map: Floats | None = None
    stiffness_map: Floats | None = None

    living: bool = False  # soft layers at rest in the sculpt, in place of one stiff rubber
    strict_volume: float = 0.0  # 0 to 1: how much of the volume that living flesh grants its keys is taken back
    age: float = 30.0  # years
    # Each 0 for none and 1 for lifelike. They scale what a pose is given, so the solver itself does not read them.
    gravity: float = 0.0
    inertia: float = 0.0
    sticky_lips: float = 0.0
    friction: float = 0.0  # the coefficient between skin and props
    loop: bool = False  # the shot's end leads into its start
    # Painted layers, (V,), in place of the template's.
    skin_map: Floats | None = None
    fat_map: Floats | None = None
    muscle_map: Floats | None = None
    ligaments_map: Floats | None = None


PRESETS = {
    "DEFAULT": Settings(),
    "PAPER": Settings(follow_sculpt=0.0, flesh_tracks=0.0),
    "TRUST_SCULPTS": Settings(leave_all_as_sculpted=True),
    "LIVING": Settings(living=True, gravity=1.0, inertia=1.0, sticky_lips=1.0, friction=0.46),
}
