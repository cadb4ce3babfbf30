"""Writes private zones and their records. Google's DNS client cannot create or bind a private zone: those use REST."""

from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from auditor.resources import kinds
from auditor.resources.dns import ManagedZone, RecordSet
from auditor.resources.names import COMPUTE_URL, domain, home, leaf, project_of, relative, short
from auditor.resources.snapshot import Json
from provision.applying.cloud import NAMED_RECORDS, ZONE, shaped
from provision.applying.job import Job
from provision.plan import Refused
from provision.state.journal import Act
from provision.steps import (
    BORN_WITH,
    DESCRIPTION,
    OUR_LABELS,
    BindZone,
    ChangeRecords,
    CreateZone,
    Record,
    RemoveZone,
    UnbindZone,
)


def create_zone(job: Job, step: CreateZone) -> None:
    def exists() -> bool:
        whole = job.cloud.find(ZONE, step.zone)
        if whole and (
            domain(whole["dnsName"]) != step.domain or not OUR_LABELS.items() <= whole.get("labels", {}).items()
        ):
            raise Refused(f"Someone else has made a zone named {short(step.zone)} since the plan was made.")
        return whole is not None

    body = {
        "name": leaf(step.zone),
        "dnsName": f"{step.domain}.",
        "visibility": "private",
        "description": DESCRIPTION,
        "labels": OUR_LABELS,
    }
    job.converge(Act.CREATE, exists, lambda: _rest(job, "POST", f"{home(step.zone)}/managedZones", body))
    change_records(job, ChangeRecords(step.zone, (), step.records))


def bind_zone(job: Job, step: BindZone) -> None:
    held = _records(job, step.zone, step.records)
    if not step.records or any(_meaning(held.get(record.key)) != record.meaning for record in step.records):
        raise Refused(f"The records of zone {short(step.zone)} have changed since the plan was made.")
    _set_binding(job, step.zone, step.network, is_bound=True)


def unbind_zone(job: Job, step: UnbindZone) -> None:
    if job.cloud.find(ZONE, step.zone):
        _set_binding(job, step.zone, step.network, is_bound=False)


def change_records(job: Job, step: ChangeRecords) -> None:
    zone = shaped(ManagedZone, _private_zone(job, step.zone))
    old, new = ({record.key: record for record in records} for records in (step.deletions, step.additions))
    deletions: list[Record] = []
    additions: list[Record] = []

    def is_done() -> bool:
        """Each record must be as it was or as it should be. Repairs that share a zone may have done some."""
        held = _records(job, step.zone, [*step.deletions, *step.additions])
        undone = [key for key in old | new if _meaning(held.get(key)) != _meaning(new.get(key))]
        if changed := [key for key in undone if _meaning(held.get(key)) != _meaning(old.get(key))]:
            raise Refused(f"Record {changed[0][0]} in zone {short(step.zone)} has been changed by someone else.")
        deletions[:] = [held[key] for key in undone if key in held]
        additions[:] = [new[key] for key in undone if key in new]
        only_deletes = deletions and not additions and zone.private_visibility_config.networks
        if only_deletes and _contents(job, step.zone).keys() <= old.keys():
            raise Refused(f"It would leave zone {short(step.zone)} bound and empty.")
        return not undone

    job.converge(Act.RECORDS, is_done, lambda: _send_change(job, step.zone, deletions, additions))


def remove_zone(job: Job, step: RemoveZone) -> None:
    whole = job.cloud.find(ZONE, step.zone)
    if not whole:
        return
    visibility, held = shaped(ManagedZone, whole).private_visibility_config, _contents(job, step.zone)
    if visibility.gke_clusters or any(each.network_url != step.network for each in visibility.networks):
        raise Refused(f"Zone {short(step.zone)} now serves other networks or clusters too.")
    left = {record.meaning for record in step.records}
    if {record.meaning for record in held.values()} not in (left, set()):
        raise Refused(f"The records of zone {short(step.zone)} are no longer as the run left them.")
    _set_binding(job, step.zone, step.network, is_bound=False)
    change_records(job, ChangeRecords(step.zone, tuple(held.values()), ()))
    job.converge(Act.DELETE, lambda: not job.cloud.find(ZONE, step.zone), lambda: _rest(job, "DELETE", step.zone))


def _set_binding(job: Job, zone: str, network: str, *, is_bound: bool) -> None:
    """A patch replaces the whole list and a zone has no etag, so the list is read just before each try."""
    patch: Json = {}

    def is_done() -> bool:
        whole = _private_zone(job, zone)
        job.leaves(zone, whole)
        config = whole.get("privateVisibilityConfig", {})
        networks = config.get("networks", [])
        others = [each for each in networks if relative(each["networkUrl"]) != network]
        patch["privateVisibilityConfig"] = config | {
            "networks": others + [{"networkUrl": COMPUTE_URL + network}] * is_bound
        }
        return (len(others) < len(networks)) == is_bound

    job.converge(Act.BIND, is_done, lambda: _rest(job, "PATCH", zone, patch))


def _private_zone(job: Job, zone: str) -> Json:
    whole = job.cloud.find(ZONE, zone)
    if not whole or whole.get("visibility") != "private":
        raise Refused(f"Zone {short(zone)} is gone, or is no longer private.")
    return whole


def _records(job: Job, zone: str, about: Iterable[Record]) -> dict[tuple[str, str], Record]:
    names = sorted({record.name for record in about})
    return _by_key(whole for name in names for whole in job.cloud.read(NAMED_RECORDS, f"{zone}/names/{name}"))


def _contents(job: Job, zone: str) -> dict[tuple[str, str], Record]:
    return _by_key(whole for whole in job.cloud.read(kinds.RECORDS, zone) if whole["type"] not in BORN_WITH)


def _by_key(wholes: Iterable[Json]) -> dict[tuple[str, str], Record]:
    return {record.key: record for record in (Record.of(shaped(RecordSet, whole)) for whole in wholes)}


def _meaning(record: Record | None) -> object:
    return record and record.meaning


def _send_change(job: Job, name: str, deletions: list[Record], additions: list[Record]) -> str:
    from google.cloud import dns

    zone = dns.Client(project=project_of(name), **job.cloud.api.sdk_options("dns")).zone(leaf(name))
    change = zone.changes()
    for records, include in ((deletions, change.delete_record_set), (additions, change.add_record_set)):
        for record in records:
            include(zone.resource_record_set(record.name, record.type, record.ttl, list(record.rrdatas)))
    change.create()
    return f"{name}/changes/{change.name}"


def _rest(job: Job, method: str, path: str, body: Json | None = None) -> str:
    reply = job.cloud.api.send("dns", f"/dns/v1/{path}", method, body)
    return str(msgspec.json.decode(reply or b"{}", type=Json).get("id", ""))


PERFORMERS: dict[type, Callable[[Job, Any], None]] = {
    CreateZone: create_zone,
    BindZone: bind_zone,
    UnbindZone: unbind_zone,
    ChangeRecords: change_records,
    RemoveZone: remove_zone,
}
