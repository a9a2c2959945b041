"""The bpy module has no event loop, so panels, modal operators and timers are tested in a real Blender.

Set MUSCLE_RIG_BLENDER to one whose Python can import the add-on's dependencies and pytest. Xvfb will do as a display.
"""

import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
BLENDER = os.environ.get("MUSCLE_RIG_BLENDER")


@pytest.mark.skipif(not BLENDER, reason="MUSCLE_RIG_BLENDER does not name a Blender program")
def test_the_panels_draw_and_the_button_runs_stops_and_is_undone():
    paths = [str(HERE.parents[1]), str(HERE.parent), os.environ.get("PYTHONPATH", "")]
    options = ["--factory-startup", "--python-use-system-env", "--enable-event-simulate", "--python-exit-code", "1"]
    run = subprocess.run(
        [BLENDER, *options, "--python", HERE / "in_window.py"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert (run.returncode, "Traceback" in run.stderr) == (0, False), run.stderr
