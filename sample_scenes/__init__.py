"""Scripts that make sample scenes. Run them as modules: `python tools/run.py python -m sample_scenes.prop`."""
