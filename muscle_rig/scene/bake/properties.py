"""`object.muscle_rig.bake`: the settings of Bake, which are also its arguments, and its last report."""

from functools import partial

from bpy.props import EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import PropertyGroup

from ...core.bake.compression import MOST_KEYS

_MODES = [
    ("CORRECTIVES", "Correctives", "Keys with drivers, which correct any future animation"),
    ("ANIMATION", "Animation", "Keys with keyframes, which play the scene's frames as simulated, props included"),
]

mode_property = partial(EnumProperty, name="Mode", description="What the baked keys are for", items=_MODES)
most_keys_property = partial(
    IntProperty, name="Keys", description="The most correctives to add", default=200, min=1, max=MOST_KEYS
)
samples_property = partial(
    IntProperty,
    name="Poses",
    description="How many mixes of the controls to simulate. More take longer, and fit better",
    default=2400,
    min=50,
    max=10_000,
)
tolerance_property = partial(
    FloatProperty,
    name="Tolerance",
    description="How far any vertex may be from the simulation, in mm",
    default=0.05,
    min=0.001,
    max=5,
    precision=3,
)


class BakeSettings(PropertyGroup):
    mode: mode_property(options=set())
    most_keys: most_keys_property(options=set())
    samples: samples_property(options=set())
    tolerance: tolerance_property(options=set())
    summary: StringProperty(name="Last Bake", description="Its report", options=set())
