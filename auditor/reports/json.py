"""The whole report as one JSON object."""

import msgspec

from auditor.judging.report import Report


def render(report: Report) -> str:
    return msgspec.json.format(msgspec.json.encode(report), indent=2).decode() + "\n"
