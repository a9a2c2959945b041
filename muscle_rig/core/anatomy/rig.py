"""A face with its anatomy."""

from dataclasses import dataclass, replace

from ..arrays import Ints
from ..face.survey import Survey
from ..progress import Progress, Steps
from .attachments import Pins, build_pins
from .bones import Bone, build_bones
from .flesh import Flesh, build_flesh
from .meshing import Mesh
from .morphs import Morphs, morph_keys
from .muscles import Muscles, build_muscles
from .template import Holder, MuscleTemplate, load_template
from .tissue import Tissue

TET_COUNTS = {"DRAFT": 15_000, "NORMAL": 50_000, "HIGH": 175_000, "FILM": 1_600_000}  # about


@dataclass(frozen=True)
class Rig:
    survey: Survey
    flesh: Flesh
    cranium: Bone
    jaw: Bone
    muscles: Muscles
    pins: Pins

    @property
    def tet_count(self) -> int:
        return len(self.flesh.tets)

    @property
    def moved(self) -> Ints:
        """The vertices of the surveyed face that a correction can move."""
        return self.flesh.moved


def build(survey: Survey, quality: str, own_muscles: tuple[MuscleTemplate, ...] = ()) -> Steps[Rig]:
    """own_muscles: in place of the template's."""
    yield Progress(0, "Finding the tissue")
    template = load_template()
    template = replace(template, muscles=own_muscles or template.muscles)
    tissue = Tissue(survey, template, spacing=0.7 if quality == "FILM" else 1.2)
    yield Progress(0.1, "Meshing the flesh")
    mesh = Mesh(tissue, survey.features["upper_lip_inner"] + (0, 8, 0), TET_COUNTS[quality])
    yield Progress(0.5, "Embedding the skin")
    flesh = build_flesh(survey, tissue, mesh)
    yield Progress(0.65, "Fitting the bones")
    cranium, jaw = build_bones(survey, template, tissue)
    yield Progress(0.85, "Laying the muscles")
    muscles = build_muscles(survey, template, tissue, mesh, flesh)
    pins = build_pins(survey, template, tissue, flesh, muscles, {Holder.CRANIUM: cranium, Holder.JAW: jaw})
    return Rig(survey, flesh, cranium, jaw, muscles, pins)


def precompute(rig: Rig, earlier: Morphs | None = None) -> Steps[Morphs]:
    return morph_keys(rig.survey, rig.flesh, earlier)
