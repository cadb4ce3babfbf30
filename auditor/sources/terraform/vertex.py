"""Vertex AI endpoints and index endpoints."""

from collections.abc import Iterator
from typing import Any

from auditor.resources import kinds
from auditor.resources.kind import Kind
from auditor.sources.terraform.model import Item, model
from auditor.sources.terraform.resource import NETWORK, Resource

PSC = "private_service_connect_config"


def location(r: Resource) -> str:
    return f"{r.home}/locations/{r.region}"


def _is_on(r: Resource, *path: str) -> bool:
    return bool(r.rest(r.leaves(*path), *path))


def _items(r: Resource, kind: Kind[Any]) -> Iterator[Item]:
    name = f"{location(r)}/{kind.items}/{r.label}"
    allowlist = [project.removeprefix("projects/") for project in r.links(f"{PSC}.project_allowlist", "projects")]
    is_psc = _is_on(r, PSC, "enable_private_service_connect")
    keys = [
        key if isinstance(key, str) else "(known after apply)" for key in r.leaves("encryption_spec", "kms_key_name")
    ]
    body = {
        "name": name,
        "network": next(iter(r.spelt("network", NETWORK)), None),
        "privateServiceConnectConfig": {"enablePrivateServiceConnect": is_psc, "projectAllowlist": allowlist},
        "encryptionSpec": {"kmsKeyName": keys[0]} if keys else None,
        **r.fields("dedicated_endpoint_enabled"),
        "predictRequestResponseLoggingConfig": {
            "enabled": _is_on(r, "predict_request_response_logging_config", "enabled")
        },
    }
    yield Item(kinds.LOCATIONS, r.home, {"locationId": r.region}, lasts=True)
    yield Item(kind, location(r), body, name)
    yield Item(kinds.SINGLES[kind], name, body)


@model("vertex_ai_endpoint", kind=kinds.ENDPOINTS, scope=location)
def endpoint(r: Resource) -> Iterator[Item]:
    return _items(r, kinds.ENDPOINTS)


@model("vertex_ai_index_endpoint", kind=kinds.INDEX_ENDPOINTS, scope=location)
def index_endpoint(r: Resource) -> Iterator[Item]:
    return _items(r, kinds.INDEX_ENDPOINTS)
