"""An Open Job Description job: for `openjd run`, and as a job bundle of AWS Deadline Cloud."""

from pathlib import Path

from .job import Files, Job, as_json

TEMPLATE = Path(__file__).with_name("template.json")


def bundle(job: Job) -> Files:
    values = [{"name": name, "value": value} for name, value in _parameters(job).items()]
    return plain_files(job) | {
        "parameter_values.json": as_json({"parameterValues": values}),
        # The template's PATH parameters name the rest.
        "asset_references.json": as_json({"assetReferences": {"inputs": {"filenames": job.inputs}}}),
    }


def plain_files(job: Job) -> Files:
    return {"template.json": TEMPLATE.read_text("utf-8"), "parameters.json": as_json(_parameters(job))}


def _parameters(job: Job) -> dict[str, object]:
    return {
        "Blend": str(job.blend),
        "Object": job.face,
        "Frames": job.frame_text,
        "ChunkSize": job.chunk_size,
        "Cache": str(job.cache),
        "Output": str(job.output),
        "Program": job.program[0],
        "Switch": job.program[1],
    } | ({} if job.face else {"Characters": "all"})
