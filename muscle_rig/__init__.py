"""Muscle Rig: muscles and flesh for a shape-key face.

Public: `register`, `unregister`, the operators and properties of docs/scripting.md, and the module `differentiable`.
Every other submodule is private.
"""

# Imports wait until they are called for, so that the core can be imported without Blender.


def register() -> None:
    from .scene import kernel_cache
    from .scene.blender import system

    system.check(__name__)
    kernel_cache.place()
    from . import operators, ui
    from .scene import handlers, properties
    from .scene.blender import clean_exit

    clean_exit.arrange(__name__)
    for layer in (properties, handlers, operators, ui):
        layer.register()


def unregister() -> None:
    from . import operators, ui
    from .scene import handlers, kernel_cache, properties

    for layer in (handlers, ui, operators, properties):
        layer.unregister()
    kernel_cache.restore()
