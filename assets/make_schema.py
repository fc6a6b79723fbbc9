"""Writes nextflow_schema.json from the package's options. Run it after changing one; a test checks that it was."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

from leukoflow.options import CellOptions, Options

PATH = Path(__file__).parents[1] / "nextflow_schema.json"
_JSON_TYPES = {int: "integer", float: "number", str: "string"}


def _group(title: str, options: type[Options]) -> dict[str, Any]:
    properties = {}
    for spec in fields(options):
        kind = spec.metadata["kind"]
        described = {"type": "string", "enum": list(kind)} if isinstance(kind, tuple) else {"type": _JSON_TYPES[kind]}
        described |= {"default": spec.default, "minimum": spec.metadata["low"], "maximum": spec.metadata["high"]}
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
                "model": _path("directory", "A model folder, in place of the built-in model."),
            },
        },
        "cell_options": _group("Single cells", CellOptions),
        "execution": {
            "title": "Execution",
            "type": "object",
            "properties": {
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
