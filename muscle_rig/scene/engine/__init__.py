"""The face for a game engine. Nothing here leaves a change in the scene."""
