"""Writes nextflow_schema.json from the package's options. Run it after changing one; a test checks that it was."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

from leukoflow.options import BulkOptions, CellOptions, Options, ReadingOptions
from leukoflow.questions import Question

PATH = Path(__file__).parents[1] / "nextflow_schema.json"
_JSON_TYPES = {int: "integer", float: "number", str: "string", tuple: "string", bool: "boolean"}


def _group(title: str, options: type[Options]) -> dict[str, Any]:
    properties = {}
    for spec in (spec for spec in fields(options) if spec.name in options.__annotations__):
        kind = spec.metadata["kind"]
        described = {"type": "string", "enum": list(kind)} if isinstance(kind, tuple) else {"type": _JSON_TYPES[kind]}
        described |= {
            "default": None if kind is tuple else spec.default,
            "minimum": spec.metadata["low"],
            "maximum": spec.metadata["high"],
        }
        described["description"] = spec.metadata["help"]
        properties[spec.name] = {key: value for key, value in described.items() if value is not None}
    return {"title": title, "type": "object", "properties": properties}


def _path(kind: str, description: str, **more: str) -> dict[str, str]:
    return {"type": "string", "format": f"{kind}-path", "description": description, **more}


def schema() -> dict[str, Any]:
    groups = {
        "files": {
            "title": "Input and output",
            "type": "object",
            "required": ["input", "outdir"],
            "properties": {
                "input": _path("file", "The samplesheet: sample, path and assay.", schema="assets/schema_input.json"),
                "outdir": _path("directory", "Where the results go."),
                "metadata": _path("file", "A table that describes the samples, with a sample column."),
                "analysis": _path("file", "A TOML file of several questions, in place of the options of one."),
                "gmt": _path("file", "Pathways, in place of the built-in Hallmark and Reactome sets."),
                "tx2gene": _path("file", "For bulk files of transcripts: a table of transcript and gene."),
                "signature": {
                    "type": "string",
                    "description": "Tables for a published method, or for each parted by a comma.",
                },
                "model": {"type": "string", "description": "A model folder, or one of each kind parted by a comma."},
            },
        },
        "reading": _group("Reading", ReadingOptions),
        "single_cell": _group("Single cells", CellOptions),
        "bulk": _group("Bulk", BulkOptions),
        "question": _group("One question", Question),
        "execution": {
            "title": "Execution",
            "type": "object",
            "properties": {
                "samples_per_task": {
                    "type": "integer",
                    "default": 1,
                    "minimum": 1,
                    "description": "Above 1, a task takes that many single-cell samples through every stage.",
                },
                "registry": {
                    "type": "string",
                    "default": "localhost",
                    "description": "Where containers/build.py put the images.",
                },
                "queue": {"type": "string", "description": "The Slurm partition or AWS Batch queue."},
                "region": {"type": "string", "description": "The AWS or Google Cloud region."},
                "project": {"type": "string", "description": "The Google Cloud project."},
                "max_memory": {
                    "type": "string",
                    "description": "The most memory that a task may ask for, such as '8 GB'.",
                },
                "help": {"type": "boolean", "description": "Show this list."},
            },
        },
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "leukoflow parameters",
        "description": "Immune cell profiling of clinical cohorts from single-cell and bulk expression",
        "type": "object",
        "$defs": groups,
        "allOf": [{"$ref": f"#/$defs/{name}"} for name in groups],
    }


if __name__ == "__main__":
    PATH.write_text(json.dumps(schema(), indent=2) + "\n")
