"""Build: give the face bones, flesh and muscles."""

from .base import Building


class Build(Building):
    bl_idname = "muscle_rig.build"
    bl_label = "Build"
    bl_description = "Find the feature points, and give the face a skull, a jaw, flesh and muscles"
