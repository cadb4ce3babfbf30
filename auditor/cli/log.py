"""Messages on stderr: sentences for people, or one JSON object a line for Cloud Logging."""

import json
import sys
from enum import StrEnum

from auditor.clock import timestamp
from auditor.wording import printable


class LogFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


_format = LogFormat.TEXT


def configure(format: LogFormat) -> None:
    global _format
    _format = format


def is_for_people() -> bool:
    return _format is LogFormat.TEXT


def event(name: str, message: str, *, severity: str = "INFO", quiet: bool = False, **fields: object) -> None:
    """Log an event. A quiet one repeats what the results already tell a person, so only the JSON log has it."""
    if _format is LogFormat.JSON:
        entry = {"time": timestamp(), "severity": severity, "event": name, "message": message, **fields}
        print(json.dumps(entry), file=sys.stderr, flush=True)
    elif not quiet:
        print(
            ("" if severity == "INFO" else f"{severity.capitalize()}: ") + printable(message),
            file=sys.stderr,
            flush=True,
        )
