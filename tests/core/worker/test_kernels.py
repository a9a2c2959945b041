"""What is compiled ahead is what a first Build and Simulate needs."""

import subprocess
import sys
from pathlib import Path

# In a process of its own, where no other test has called a kernel.
FIRST_MINUTE = """
import gc, os, bpy, numba
from muscle_rig.core.worker import kernels
from sample_scenes.before_and_after import empty_scene_with_add_on

with empty_scene_with_add_on() as scene:
    bpy.ops.muscle_rig.add_sample_face(staged=True)
    bpy.ops.muscle_rig.run_all(quality="DRAFT", frame_start=scene.frame_current, frame_end=scene.frame_current)
    bpy.ops.muscle_rig.simulate(frame_start=4, frame_end=8)  # a bite that is half shut
ours = [own for own in gc.get_objects() if type(own) is numba.core.registry.CPUDispatcher]
called = {(own, types) for own in ours for types in own.signatures if own.__module__.startswith("muscle_rig")}
listed = {pair for group in kernels.GROUPS.values() for pair in group}
helpers = {name for own in ours for name in own.py_func.__code__.co_names}  # they are compiled with their callers
print("Not listed:", [(own.__name__, types) for own, types in called - listed if own.__name__ not in helpers])
print("Not called:", [(own.__name__, types) for own, types in listed if types not in own.signatures], flush=True)
os._exit(0)
"""


def test_the_list_of_kernels_is_complete():
    done = subprocess.run([sys.executable, "-c", FIRST_MINUTE], cwd=Path(__file__).parents[3], capture_output=True)
    assert b"Not listed: []" in done.stdout and b"Not called: []" in done.stdout, done.stdout + done.stderr
