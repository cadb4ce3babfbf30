"""Plans a change to the records of a zone that exists."""

from collections.abc import Iterable

from auditor.network.zones import Zone
from auditor.resources.names import domain, short
from provision import guards
from provision.plan import Refused
from provision.planning.context import Planning
from provision.steps import ChangeRecords, Record

ANSWERING_TYPES = ("A", "AAAA", "CNAME")


def writable(planning: Planning, source: str, zone: Zone | None) -> Zone:
    if not zone:
        raise Refused(f"Response policy {short(source)} decides, and those are never written.", "Edit its rule.")
    guards.require_unmanaged(zone.name, zone.api.labels, planning.request.include_managed)
    return zone


def replacement(
    planning: Planning, zone: Zone, records: Iterable[Record], types: tuple[str, ...] = ANSWERING_TYPES
) -> ChangeRecords:
    """Puts the records in place of whatever of these types their names hold now."""
    nodes = planning.estate.dns.records(zone).nodes
    additions = tuple(dict.fromkeys(records))
    held = [each for record in additions for each in nodes.get(domain(record.name), {}).values() if each.type in types]
    if routed := next((each for each in held if each.routing_policy), None):
        raise Refused(f"Record {routed.name} in zone {short(zone.name)} has a routing policy.", "Edit it yourself.")
    return ChangeRecords(zone.name, tuple(map(Record.of, held)), additions)
