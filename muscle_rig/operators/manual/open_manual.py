"""Open a page of the manual in the browser, from this computer's disk."""

import re
import webbrowser
from pathlib import Path

import bpy
from bpy.props import StringProperty
from bpy.types import Context

from ...core.errors import RigError

PACKAGE = Path(__file__).parents[2]


class OpenManual(bpy.types.Operator):
    bl_idname = "muscle_rig.open_manual"
    bl_label = "Manual"
    bl_description = "Open the manual in your browser. It needs no network"
    bl_options: set[str] = set()  # it changes nothing in the file

    page: StringProperty(
        name="Page",
        description='Such as "errors" or "faces#modifiers". The front page if empty',
        options={"SKIP_SAVE"},
    )

    def execute(self, context: Context) -> set[str]:
        try:
            path = file_of(self.page)
            if not webbrowser.open(path.as_uri()):
                raise RigError(f'No browser could be started. Open "{path}" yourself.')
        except RigError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


def file_of(page: str) -> Path:
    """The zip has HTML, and a checkout the Markdown that it is made from."""
    manual, checkout = PACKAGE / "manual", PACKAGE.parent
    if match := re.fullmatch(r"([\w-]*)(?:#([\w-]*))?", page):
        name, section = match[1] or "index", match[2]
        # Windows and macOS drop the # of a file's address, so each section has a file that leads to it.
        places = [manual / "sections" / name / f"{section}.html"] if section else []
        places += [manual / f"{name}.html", checkout / "docs" / f"{name}.md" if match[1] else checkout / "README.md"]
        for path in filter(Path.is_file, places):
            return path
    if manual.is_dir() or (checkout / "README.md").is_file():
        raise RigError(f'The manual has no page "{page}". Leave Page empty for the front page, which lists them.')
    raise RigError("This copy of Muscle Rig has no manual. The zip has one, and so has the repository, in docs/.")
