"""Muscle Rig: muscles and flesh for a shape-key face.

Public: `register`, `unregister`, and the operators and properties of docs/scripting.md. Every submodule is private.
"""
