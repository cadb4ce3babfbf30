"""The Compute writes. Each returns a function that sends it under a request ID, and gives back the operation."""

from collections.abc import Callable
from typing import Any

import msgspec
from google.cloud import compute_v1

from auditor.resources.names import leaf, project_of, region_of
from auditor.resources.snapshot import Json
from provision.applying.cloud import Cloud

Send = Callable[[str], Any]
WAIT_TIMEOUT = 150
"""Google may hold a wait for two minutes."""


def insert_address(cloud: Cloud, name: str, body: Json) -> Send:
    insert = cloud.client(compute_v1.AddressesClient, "compute").insert_unary
    return _sender(cloud, insert, name, address_resource=_message(compute_v1.Address, name, body))


def insert_rule(cloud: Cloud, name: str, body: Json) -> Send:
    insert = _rules(cloud).insert_unary
    return _sender(cloud, insert, name, forwarding_rule_resource=_message(compute_v1.ForwardingRule, name, body))


def delete_rule(cloud: Cloud, name: str) -> Send:
    return _sender(cloud, _rules(cloud).delete_unary, name, forwarding_rule=leaf(name))


def label_rule(cloud: Cloud, name: str, labels: Json, fingerprint: str | None) -> Send:
    body = {"labels": labels, "label_fingerprint": fingerprint}
    return _sender(
        cloud, _rules(cloud).set_labels_unary, name, resource=leaf(name), region_set_labels_request_resource=body
    )


def outcome(cloud: Cloud, resource: str, operation: str) -> str | None:
    """None while the operation runs; then why it failed, or an empty string.

    The client's own `operation.result()` would ignore --api-endpoint.
    """
    wait = cloud.client(compute_v1.RegionOperationsClient, "compute").wait
    state = cloud.persist(lambda: wait(operation=operation, timeout=cloud.timeout(WAIT_TIMEOUT), **_place(resource)))
    if state.status != compute_v1.Operation.Status.DONE:
        return None
    errors = "; ".join(f"{error.code}: {error.message}" for error in state.error.errors)
    return errors or (f"HTTP {state.http_error_status_code}" if state.http_error_status_code else "")


def _rules(cloud: Cloud) -> Any:
    return cloud.client(compute_v1.ForwardingRulesClient, "compute")


def _message(message: Any, name: str, body: Json) -> Any:
    return message.from_json(msgspec.json.encode(body | {"name": leaf(name)}), ignore_unknown_fields=True)


def _place(name: str) -> Json:
    return {"project": project_of(name), "region": region_of(name)}


def _sender(cloud: Cloud, method: Callable[..., Any], name: str, **fields: Any) -> Send:
    return lambda request_id: method(
        request=_place(name) | fields | {"request_id": request_id}, timeout=cloud.timeout()
    )
