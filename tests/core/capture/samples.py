"""Small files in each program's layout."""

import json
import struct
from itertools import pairwise

CUES = [(0.0, "X"), (0.2, "D"), (0.51, "A"), (0.53, "F"), (0.8, "G"), (1.0, "E"), (1.3, "X"), (1.5, "X")]
SPANS = [{"start": start, "end": end, "value": shape} for (start, shape), (end, _) in pairwise(CUES)]
TSV = "".join(f"{start:.2f}\t{shape}\n" for start, shape in CUES)
JSON = json.dumps({"metadata": {"soundFile": "é.wav", "duration": 1.5}, "mouthCues": SPANS}, indent=1)
XML = (
    '<?xml version="1.0" encoding="utf-8"?>\n<rhubarbResult>\n<metadata><duration>1.5</duration></metadata>\n'
    "<mouthCues>\n"
    + "".join('<mouthCue start="{start}" end="{end}">{value}</mouthCue>\n'.format(**span) for span in SPANS)
    + "</mouthCues>\n</rhubarbResult>\n"
)
DAT = "MohoSwitch1\n1 rest\n3 MBP\n5 AI\n10 MBP\n12 E\n16 rest\n25 WQ\n29 O\n34 rest\n"
_VOICE = (
    "\tAda\n\tma me, oh 12\n\t1\n\t\tma me, oh 12\n\t\t2\n\t\t32\n\t\t3\n"
    "\t\t\tma 2 7 2\n\t\t\t\t2 MBP\n\t\t\t\t4 AI\n\t\t\tmé, 9 14 2\n\t\t\t\t9 MBP\n\t\t\t\t11 E\n"
    "\t\t\toh 12 24 32 2\n\t\t\t\t24 WQ\n\t\t\t\t28 O\n"
)
PGO = f"lipsync version 1\nline.wav\n24\n33\n2\n\tSilent\n\t\n\t0\n{_VOICE}"
PGO_DUET = f"lipsync version 1\nline.wav\n24\n33\n2\n{_VOICE}{_VOICE}"


def audio2face(channels, **more):
    return json.dumps({"exportFps": 24, "facsNames": list(channels), "weightMat": [*zip(*channels.values())]} | more)


def openface(channels):
    """At 24 frames a second."""
    count = len(next(iter(channels.values())))
    usual = {"frame": range(1, count + 1), "face_id": [0] * count, "timestamp": [n / 24 for n in range(count)]}
    columns = usual | {"confidence": [0.98] * count, "success": [1] * count} | channels
    return "".join(", ".join(map(str, row)) + "\n" for row in (columns, *zip(*columns.values())))


def vmd(keyframes, signature=b"Vocaloid Motion Data 0002", model_bytes=20):
    """keyframes: (name, frame, weight). Two bones come first, and the names end in MMD's padding."""
    morphs = [struct.pack("<15sIf", name.encode("cp932") + b"\0" + b"\xfd" * 15, *rest) for name, *rest in keyframes]
    header = struct.pack(f"<30s{model_bytes}sI", signature, b"model", 2) + b"\1" * 222
    return header + struct.pack("<I", len(morphs)) + b"".join(morphs) + bytes(12)
