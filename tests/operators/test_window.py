"""The bpy module has no event loop, so the zip, panels, modal operators and timers are tested in a real Blender.

Set MUSCLE_RIG_BLENDER to one for Linux, and run under xvfb-run. Its own settings are not touched.
"""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tools import package

BLENDER = os.environ.get("MUSCLE_RIG_BLENDER")
MAIN_JOB = """
import bpy
bpy.ops.muscle_rig.add_sample_face()
bpy.context.object.data.shape_keys.key_blocks["mouthPucker"].value = 1
bpy.ops.muscle_rig.run_all(quality="DRAFT", frame_start=1, frame_end=2)
"""

pytestmark = pytest.mark.skipif(not BLENDER, reason="MUSCLE_RIG_BLENDER does not name a Blender program")


@pytest.fixture(scope="module")
def blender(tmp_path_factory):
    """Runs a clean Blender, offline, that has just had the zip installed."""
    home = tmp_path_factory.mktemp("blender")

    def run(*arguments):
        variables = os.environ | {"BLENDER_USER_RESOURCES": str(home), "PYTHONPATH": ""}
        command = [BLENDER, "--offline-mode", "--python-exit-code", "1", *arguments]
        done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=1200)
        assert (done.returncode, "Traceback" in done.stdout + done.stderr) == (0, False), done.stdout + done.stderr
        return done.stdout

    python = re.search(r"Python (3\.\d+)", run("-b", "--python-expr", "import sys; print('Python', sys.version)"))[1]
    run("--command", "extension", "install-file", "-r", "user_default", "-e", package.build("linux-x64", python, home))
    return run


def test_the_zip_runs_the_main_job_and_the_command_line_without_a_window(blender):
    assert "Simulated frames 1-2" in blender("-b", "--python-expr", MAIN_JOB)
    assert "fit-plate" in blender("--command", "muscle_rig", "--help")


def test_the_buttons_work_and_nothing_that_interrupts_them_crashes_blender(blender, tmp_path):
    output = blender("--enable-event-simulate", "--python", Path(__file__).with_name("in_window.py"), "--", tmp_path)
    assert "every_section" in output
