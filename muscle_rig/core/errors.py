"""The one exception that is meant for the artist."""


class RigError(Exception):
    """Input that we cannot work with. The message names the cause and the remedy."""
