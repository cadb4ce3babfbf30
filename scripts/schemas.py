"""Writes the JSON Schemas of the report and the policy, from their types: `python scripts/schemas.py`."""

import json
from pathlib import Path

import msgspec

from auditor.judging.report import Report
from auditor.policy import Policy

FOLDER = Path(__file__).resolve().parent.parent / "docs" / "schemas"
SHAPES = {"policy.json": Policy, "report.json": Report}


def schema_text(shape: type) -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(shape)}
    return json.dumps(schema, indent=2) + "\n"


if __name__ == "__main__":
    for name, shape in SHAPES.items():
        (FOLDER / name).write_text(schema_text(shape), encoding="utf-8")
