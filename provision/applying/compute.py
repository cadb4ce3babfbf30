"""The Compute writes, through Google's client."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import msgspec
from google.cloud import compute_v1

from auditor.resources.names import leaf, project_of, region_of
from auditor.resources.snapshot import Json
from provision.applying.cloud import Cloud

WAIT_TIMEOUT = 150
"""Google may hold a wait for two minutes."""


@dataclass
class Call:
    cloud: Cloud
    method: Callable[..., Any]
    resource: str
    fields: Json

    def start(self, request_id: str) -> str:
        request = _place(self.resource) | self.fields | {"request_id": request_id}
        return str(self.method(request=request, timeout=self.cloud.timeout()).name)

    def outcome(self, name: str) -> str | None:
        """The client's own `operation.result()` would ignore --api-endpoint."""
        cloud, place = self.cloud, _place(self.resource)
        wait = cloud.client(compute_v1.RegionOperationsClient, "compute").wait
        state = cloud.persist(lambda: wait(operation=name, timeout=cloud.timeout(WAIT_TIMEOUT), **place))
        if state.status != compute_v1.Operation.Status.DONE:
            return None
        errors = "; ".join(f"{error.code}: {error.message}" for error in state.error.errors)
        return errors or (f"HTTP {state.http_error_status_code}" if state.http_error_status_code else "")


def insert_address(cloud: Cloud, name: str, body: Json) -> Call:
    insert = cloud.client(compute_v1.AddressesClient, "compute").insert_unary
    return Call(cloud, insert, name, {"address_resource": _message(compute_v1.Address, name, body)})


def insert_rule(cloud: Cloud, name: str, body: Json) -> Call:
    rule = _message(compute_v1.ForwardingRule, name, body)
    return Call(cloud, _rules(cloud).insert_unary, name, {"forwarding_rule_resource": rule})


def delete_rule(cloud: Cloud, name: str) -> Call:
    return Call(cloud, _rules(cloud).delete_unary, name, {"forwarding_rule": leaf(name)})


def label_rule(cloud: Cloud, name: str, labels: Json, fingerprint: str | None) -> Call:
    body = {"labels": labels, "label_fingerprint": fingerprint}
    fields = {"resource": leaf(name), "region_set_labels_request_resource": body}
    return Call(cloud, _rules(cloud).set_labels_unary, name, fields)


def _rules(cloud: Cloud) -> Any:
    return cloud.client(compute_v1.ForwardingRulesClient, "compute")


def _message(message: Any, name: str, body: Json) -> Any:
    return message.from_json(msgspec.json.encode(body | {"name": leaf(name)}), ignore_unknown_fields=True)


def _place(name: str) -> Json:
    return {"project": project_of(name), "region": region_of(name)}
