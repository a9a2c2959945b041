"""A Flamenco job: its type, for the Manager's scripts folder, and the body of a POST to /api/v3/jobs."""

import platform
import re
from pathlib import Path

from ..errors import RigError
from .job import Files, Job, as_json

JOB_TYPE = Path(__file__).with_name("muscle_rig.js")


def files(job: Job) -> Files:
    texts = {"blendfile": str(job.blend), "object": job.face, "cache": str(job.cache), "output": str(job.output)}
    for text in texts.values():
        if braces := re.search(r"\{[^{}]+\}", text):
            raise RigError(f'Flamenco could take the {braces[0]} in "{text}" for a variable. Rename it without braces.')
    submitted = {
        "name": f"Muscle Rig: {job.name}",
        "type": JOB_TYPE.stem.replace("_", "-"),
        "priority": 50,
        "submitter_platform": platform.system().lower(),
        "settings": texts | {"frames": job.frame_text, "chunk_size": job.chunk_size},
    }
    return {JOB_TYPE.name: JOB_TYPE.read_text("utf-8"), "job.json": as_json(submitted)}
