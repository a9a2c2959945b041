"""Keys go by many spellings: `mouthSmileLeft`, `MouthSmile_L`, `Mouth Smile.L`, `blendShape1.mouthSmileLeft`."""

import re


def plain_name(name: str) -> str:
    """The same text for every usual spelling of a key's name."""
    name = re.sub(r"^.*(__|:|\.(?=[A-Za-z]\w\w)(?!(left|right)$))|^AK_\d+_", "", name, flags=re.IGNORECASE)
    name = re.sub(r"[._ -]([lr])$", r"\1", name.lower()).replace("left", "l").replace("right", "r")
    return re.sub(r"[\s._-]", "", name)
