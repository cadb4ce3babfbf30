"""Writes private zones and their records. Google's DNS client cannot create or bind a private zone: those use REST."""

from collections.abc import Iterable, Sequence

import msgspec

from auditor.resources import kinds
from auditor.resources.dns import RecordSet
from auditor.resources.names import COMPUTE_URL, domain, home, leaf, project_of, relative, short
from auditor.resources.snapshot import Json
from auditor.sources.api_errors import ApiError
from provision.applying.cloud import NAMED_RECORDS, ZONE, Cloud, is_worth_retrying, shaped
from provision.applying.job import Job
from provision.guards import is_ours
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
    Step,
    UnbindZone,
)

Held = dict[tuple[str, str], Record]
Bindings = dict[tuple[str, str], Json | None]
"""A zone's networks and clusters, by list and name. None stands for one to take away."""
NAMING_FIELDS = {"networks": "networkUrl", "gkeClusters": "gkeClusterName"}


class _Receipt(msgspec.Struct, rename="camel"):
    """A new zone, or the operation on one."""

    id: str = ""
    zone_context: Json = msgspec.field(default_factory=dict)


def create_zone(job: Job, step: CreateZone) -> None:
    def exists() -> bool:
        whole = job.cloud.find(ZONE, step.zone)
        if whole and not (domain(whole["dnsName"]) == step.domain and is_ours(whole.get("labels", {}))):
            raise Refused(f"Someone else has made a zone named {short(step.zone)} since the plan was made.")
        return whole is not None

    body = {
        "name": leaf(step.zone),
        "dnsName": f"{step.domain}.",
        "visibility": "private",
        "description": DESCRIPTION,
        "labels": OUR_LABELS,
    }
    job.converge(Act.CREATE, exists, lambda: _rest(job, "POST", f"{home(step.zone)}/managedZones", body).id)
    change_records(job, ChangeRecords(step.zone, (), step.records))


def bind_zone(job: Job, step: BindZone) -> None:
    held = _records(job.cloud, step.zone, step.records)
    if not step.records or any(_meaning(held.get(record.key)) != record.meaning for record in step.records):
        raise Refused(f"The records of zone {short(step.zone)} have changed since the plan was made.")
    _rebind(job, step.zone, {("networks", step.network): {"networkUrl": COMPUTE_URL + step.network}})


def unbind_zone(job: Job, step: UnbindZone | RemoveZone) -> None:
    if job.cloud.find(ZONE, step.zone):
        _rebind(job, step.zone, {("networks", step.network): None})


def change_records(job: Job, step: ChangeRecords) -> None:
    left = step

    def is_done() -> bool:
        nonlocal left
        left = _outstanding(job.cloud, step)
        return not (left.deletions or left.additions)

    job.converge(Act.RECORDS, is_done, lambda: _send_change(job, left))
    for record in step.additions:
        job.leaves(f"{step.zone}/rrsets/{record.name}/{record.type}", msgspec.to_builtins(record))


def remove_zone(job: Job, step: RemoveZone) -> None:
    held = _removable(job.cloud, step)
    if held is None:
        return
    unbind_zone(job, step)
    change_records(job, ChangeRecords(step.zone, tuple(held.values()), ()))
    try:
        job.converge(
            Act.DELETE, lambda: not job.cloud.find(ZONE, step.zone), lambda: _rest(job, "DELETE", step.zone).id
        )
    except ApiError as error:
        if is_worth_retrying(error):
            raise
        job.notes.append(f"Zone {short(step.zone)} answers nobody now, but could not be deleted: {error}")


def is_left_to_undo(cloud: Cloud, step: Step, earlier: Sequence[Step]) -> bool:
    """By reads alone, supposing the earlier steps on its zone done. Raises Refused where carrying it out would."""
    if isinstance(step, RemoveZone):
        return _removable(cloud, step, earlier) is not None
    if isinstance(step, ChangeRecords):
        left = _outstanding(cloud, step)
        return bool(left.deletions or left.additions)
    return isinstance(step, UnbindZone) and ("networks", step.network) in _bindings(cloud.find(ZONE, step.zone) or {})


def _outstanding(cloud: Cloud, step: ChangeRecords) -> ChangeRecords:
    """Each record must be as it was or as it should be. Repairs that share a zone may have done some."""
    if not step.additions and not cloud.find(ZONE, step.zone):
        return ChangeRecords(step.zone, (), ())
    zone, held = _private_zone(cloud, step.zone), _records(cloud, step.zone, [*step.deletions, *step.additions])
    old, new = ({record.key: record for record in records} for records in (step.deletions, step.additions))
    undone = [key for key in old | new if _meaning(held.get(key)) != _meaning(new.get(key))]
    if changed := [key for key in undone if _meaning(held.get(key)) != _meaning(old.get(key))]:
        raise Refused(f"Record {changed[0][0]} in zone {short(step.zone)} has been changed by someone else.")
    if undone and not new and _bindings(zone) and _contents(cloud, step.zone).keys() <= old.keys():
        raise Refused(f"It would leave zone {short(step.zone)} bound and empty.")
    deletions, additions = (tuple(records[key] for key in undone if key in records) for records in (held, new))
    return ChangeRecords(step.zone, deletions, additions)


def _removable(cloud: Cloud, step: RemoveZone, earlier: Sequence[Step] = ()) -> Held | None:
    """The records that go with the zone, or None if it is gone."""
    whole = cloud.find(ZONE, step.zone)
    if not whole:
        return None
    leaving = {step.network, *(each.network for each in earlier if isinstance(each, UnbindZone))}
    if any(name not in leaving for _, name in _bindings(whole)):
        raise Refused(f"Zone {short(step.zone)} now serves other networks or clusters too.")
    deleted = {record.key for each in earlier if isinstance(each, ChangeRecords) for record in each.deletions}
    held = {key: record for key, record in _contents(cloud, step.zone).items() if key not in deleted}
    if held and {record.meaning for record in held.values()} != {record.meaning for record in step.records}:
        raise Refused(f"The records of zone {short(step.zone)} are no longer as the run left them.")
    return held


def _rebind(job: Job, zone: str, changes: Bindings) -> None:
    """A patch replaces the whole list and a zone has no etag, so the list is read just before each try.

    The reply shows what the patch really replaced. What someone else changed in between is then put back.
    """
    read: Bindings = {}
    overwritten: Bindings = {}

    def is_done() -> bool:
        nonlocal read
        whole = _private_zone(job.cloud, zone)
        job.leaves(zone, whole)
        read = _bindings(whole)
        return all((key in read) == bool(binding) for key, binding in changes.items())

    def send() -> str:
        wanted = [(field, binding) for (field, _), binding in (read | changes).items() if binding]
        config = {name: [binding for field, binding in wanted if field == name] for name in NAMING_FIELDS}
        operation = _rest(job, "PATCH", zone, {"privateVisibilityConfig": config})
        if old := operation.zone_context.get("oldValue"):
            replaced = _bindings(old)
            overwritten.update(
                (key, replaced.get(key)) for key in sorted(replaced.keys() ^ read.keys()) if key not in changes
            )
        return operation.id

    job.converge(Act.BIND, is_done, send)
    if overwritten:
        _rebind(job, zone, overwritten)


def _bindings(zone: Json) -> Bindings:
    config = zone.get("privateVisibilityConfig", {})
    return {
        (field, relative(each[name])): each for field, name in NAMING_FIELDS.items() for each in config.get(field, ())
    }


def _private_zone(cloud: Cloud, zone: str) -> Json:
    whole = cloud.find(ZONE, zone)
    if not whole or whole.get("visibility") != "private":
        raise Refused(f"Zone {short(zone)} is gone, or is no longer private.")
    return whole


def _records(cloud: Cloud, zone: str, about: Iterable[Record]) -> Held:
    names = sorted({record.name for record in about})
    return _by_key(whole for name in names for whole in cloud.read(NAMED_RECORDS, f"{zone}/names/{name}"))


def _contents(cloud: Cloud, zone: str) -> Held:
    return _by_key(whole for whole in cloud.read(kinds.RECORDS, zone) if whole["type"] not in BORN_WITH)


def _by_key(wholes: Iterable[Json]) -> Held:
    return {record.key: record for record in (Record.of(shaped(RecordSet, whole)) for whole in wholes)}


def _meaning(record: Record | None) -> object:
    return record and record.meaning


def _send_change(job: Job, step: ChangeRecords) -> str:
    from google.cloud import dns

    zone = dns.Client(project=project_of(step.zone), **job.cloud.api.sdk_options("dns")).zone(leaf(step.zone))
    change = zone.changes()
    for records, include in ((step.deletions, change.delete_record_set), (step.additions, change.add_record_set)):
        for record in records:
            include(zone.resource_record_set(record.name, record.type, record.ttl, list(record.rrdatas)))
    change.create()
    return f"{step.zone}/changes/{change.name}"


def _rest(job: Job, method: str, path: str, body: Json | None = None) -> _Receipt:
    reply = job.cloud.api.send("dns", f"/dns/v1/{path}", method, body)
    return msgspec.json.decode(reply or b"{}", type=_Receipt)
