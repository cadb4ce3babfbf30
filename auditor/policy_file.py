"""Loading a policy: a bundled one by name, or a file that extends one."""

import re
from functools import cache
from importlib import resources
from typing import Any

import msgspec

from auditor.documents import line_of, parse_yaml
from auditor.errors import UsageError
from auditor.files import Files
from auditor.policy import CheckSetting, Policy
from auditor.wording import suggestion

BUNDLED = ("default", "notebooks", "strict")
MAX_MEGABYTES = 4


def load_policy(name_or_file: str, files: Files) -> Policy:
    try:
        data = _bundled(name_or_file) if name_or_file in BUNDLED else files.read(name_or_file, MAX_MEGABYTES)
    except UsageError as error:
        hint = suggestion(name_or_file, BUNDLED)
        raise UsageError(f"{error}.{hint}" if hint else str(error)) from None
    settings = _settings(name_or_file, data)
    try:
        return msgspec.convert(settings, Policy, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(_explained(name_or_file, data, _with_check_named(str(error), settings))) from None


def _with_check_named(error: str, settings: dict[str, Any]) -> str:
    """msgspec says only `checks[...]`."""
    if "$.checks[...]" not in error:
        return error
    for id, setting in settings["checks"].items():
        try:
            msgspec.convert(setting, CheckSetting, strict=False)
        except msgspec.ValidationError:
            return error.replace("$.checks[...]", f'$.checks["{id}"]')
    return error


def _bundled(name: str) -> bytes:
    return resources.files("policies").joinpath(f"{name}.yaml").read_bytes()


def _settings(location: str, data: bytes) -> dict[str, Any]:
    settings, *others = parse_yaml(location, data, "a policy", numbers_as_text=True) or [None]
    if others or not isinstance(settings, dict):
        raise UsageError(f"{location}: a policy is one YAML mapping, such as `extends: default`")
    if location == "default":
        return settings
    base = str(settings.get("extends") or "default").lower()
    if base not in BUNDLED:
        raise UsageError(f"{location}, line {line_of(data, 'extends')}: extends must be one of {', '.join(BUNDLED)}")
    return _merged(_settings(base, _bundled(base)), settings)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Mappings merge key by key, anything else replaces, and a section left empty changes nothing."""
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(value, dict):
            merged[key] = _merged(base[key] if isinstance(base.get(key), dict) else {}, value)
        elif value is not None or key not in _vocabulary():
            merged[key] = value
    return merged


@cache
def _vocabulary() -> set[str]:
    """Every key and fixed value that a policy can hold."""
    definitions = msgspec.json.schema(Policy)["$defs"].values()
    return {word for each in definitions for word in (*each.get("properties", ()), *each.get("enum", ()))}


def _explained(location: str, data: bytes, error: str) -> str:
    problem, _, path = error.replace("`", "").partition(" - at ")
    word = re.search(r"(?:unknown field |Invalid enum value ')([^']*)", problem)
    problem = problem.replace("Object contains unknown field", "unknown key").replace("enum value", "value")
    problem = problem.replace("Invalid RFC3339 encoded date", "Expected a date as YYYY-MM-DD")
    place = f" in {path.removeprefix('$.')}" if path else ""
    line = line_of(data, f"{path}.{word[1]}" if word else path)
    return f"{location}, line {line}: {problem}{place}.{suggestion(word[1], _vocabulary()) if word else ''}"
