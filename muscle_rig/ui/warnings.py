"""All that is wrong with a face, each with a button that goes to its cause.

The panel comes last, since it grows and shrinks by itself. The count beside the face's name opens it too.
"""

from bpy.types import Context, Object, Scene

from ..scene.live import following
from ..scene.rig.findings import WORN, Finding
from ..scene.rig.rigged import is_rigged, properties
from ..scene.session import session
from ..scene.simulation import status
from ..scene.skin.status import Lack, lack_of
from .base import SidebarPanel, paragraph, shown_face
from .causes import button_to_cause

_ICONS = {"INFO": "INFO", "WARNING": "ERROR", "ERROR": "CANCEL"}
_UNIT = 20  # pixels, at a scale of 1


class WarningsPanel(SidebarPanel):
    bl_idname = "MUSCLERIG_PT_warnings"
    bl_label = "To Check"
    bl_description = "What may be wrong with this face"
    bl_ui_units_x = 14

    @classmethod
    def poll(cls, context: Context) -> bool:
        return (face := shown_face(context)) is not None and bool(of(face, context.scene))

    def draw(self, context: Context) -> None:
        face, pixels = shown_face(context), (self.bl_ui_units_x + 1) * _UNIT * self.is_popover
        for severity, text in of(face, context.scene) if face else ():
            box = self.layout.box()
            paragraph(box, text, _ICONS[severity], pixels=pixels)
            button_to_cause(text, face).draw(box)


def of(face: Object, scene: Scene) -> list[Finding]:
    """The worst first. While work is under way, what it will mend cannot be told."""
    if session.running or not face.is_property_set("muscle_rig"):
        return []
    data = properties(face)
    found = [Finding(own.severity, own.text) for own in data.findings if own.severity != "INFO" or WORN in own.text]
    if is_rigged(face):
        live = following.status(face) if data.live else None
        found += [*status.troubles(face, scene), *([live] if live and live.severity != "INFO" else [])]
        lack, advice = lack_of(face) if data.wrinkles else (Lack.NOTHING, "")
        found += [Finding("WARNING", advice)] * (lack not in (Lack.NOTHING, Lack.BUMP))
    return sorted(found, key=lambda finding: -list(_ICONS).index(finding.severity))
