"""What is where in the sidebar: four pages, for what people come to do."""

from typing import NamedTuple

from . import (
    bake,
    capture,
    face,
    farm,
    footage,
    muscles,
    overlays,
    scan,
    settings,
    simulation,
    skin,
    tissue,
    transfer,
    video,
)
from .base import Draw


class Section(NamedTuple):
    title: str  # messages name it, as in "under Parts"
    draw: Draw
    needs_rig: bool = True
    is_open: bool = False  # at first

    @property
    def switch(self) -> str:
        return self.title.lower().replace(" ", "_")


class Page(NamedTuple):
    title: str
    description: str
    lead: Draw | None  # what is always on show
    sections: tuple[Section, ...]


PAGES = {
    "RIG": Page(
        "Rig",
        "What Build makes of the face, and the means to correct it",
        face.draw_build,
        (
            Section("What Was Found", face.draw_report, needs_rig=False),
            Section("Feature Points", transfer.draw_points, needs_rig=False),
            Section("Parts", face.draw_parts, needs_rig=False),
            Section("Muscles", muscles.draw),
            Section("Transfer", transfer.draw, needs_rig=False),
        ),
    ),
    "LOOK": Page(
        "Look",
        "How the flesh and the skin behave, and ways to see it",
        tissue.draw_sliders,
        (
            Section("Touch", tissue.draw_touch, needs_rig=False),
            Section("Wrinkles", skin.draw),
            Section("Views", overlays.draw),
            Section("Painted Maps", settings.draw_maps),
            Section("Leave as Sculpted", settings.draw_sculpts),
            Section("Advanced", settings.draw_advanced, needs_rig=False),
        ),
    ),
    "PERFORM": Page(
        "Perform",
        "Animate the face by hand, or from a video, a capture file, footage or scans",
        None,
        (
            Section("By Hand", simulation.draw, needs_rig=False, is_open=True),
            Section("Video", video.draw, needs_rig=False, is_open=True),
            Section("Capture File", capture.draw, needs_rig=False),
            Section("Footage", footage.draw),
            Section("Scan", scan.draw),
        ),
    ),
    "DELIVER": Page(
        "Deliver",
        "Take the result to a game engine, another program or a render farm",
        bake.draw_exports,
        (
            Section("Bake", bake.draw, needs_rig=False),
            Section("Cache and Farm", farm.draw),
            Section("Activations", muscles.draw_activations),
        ),
    ),
}
SECTIONS = {section.title: (name, section) for name, page in PAGES.items() for section in page.sections}
