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


def _items(r: Resource, kind: Kind[Any], single: Kind[Any]) -> Iterator[Item]:
    name = f"{location(r)}/{kind.items}/{r.label}"
    allowlist = [project.removeprefix("projects/") for project in r.links(f"{PSC}.project_allowlist", "projects")]
    is_psc = any(r.rest(r.leaves(PSC, "enable_private_service_connect"), PSC + ".enable") or ())
    keys = r.leaves("encryption_spec", "kms_key_name")
    body = {
        "name": name,
        "network": next(iter(r.links("network", NETWORK)), None),
        "privateServiceConnectConfig": {"enablePrivateServiceConnect": is_psc, "projectAllowlist": allowlist},
        "encryptionSpec": {"kmsKeyName": keys[0] if isinstance(keys[0], str) else "(known after apply)"}
        if keys
        else None,
        **r.fields("dedicated_endpoint_enabled"),
    }
    if deployed := r["deployed_models"]:
        body["deployedModels"] = deployed
    yield Item(kinds.LOCATIONS, r.home, {"locationId": r.region})
    yield Item(kind, location(r), body, name)
    yield Item(single, name, body)


@model("vertex_ai_endpoint", kind=kinds.ENDPOINTS, scope=location)
def endpoint(r: Resource) -> Iterator[Item]:
    return _items(r, kinds.ENDPOINTS, kinds.ENDPOINT)


@model("vertex_ai_index_endpoint", kind=kinds.INDEX_ENDPOINTS, scope=location)
def index_endpoint(r: Resource) -> Iterator[Item]:
    return _items(r, kinds.INDEX_ENDPOINTS, kinds.INDEX_ENDPOINT)
