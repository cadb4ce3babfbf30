"""Gives a network a zone: by binding a right one that exists, or else by creating one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, count

from auditor.network.zones import Zone
from auditor.resources import kinds
from auditor.resources.dns import RecordSet
from auditor.resources.gaps import Unread
from auditor.resources.names import domain, home, leaf, short
from provision import guards
from provision.plan import Refused
from provision.planning.context import Planning
from provision.steps import BORN_WITH, OUR_LABELS, BindZone, CreateZone, Record, Step

TTL = 300
LONGEST_STEM = 58
Content = frozenset[tuple[str, str, frozenset[str]]]


class Zones:
    def __init__(self, planning: Planning) -> None:
        self._planning, self._dns = planning, planning.estate.dns
        self._ttl = min(TTL, planning.request.policy.dns.ttl)
        self._by_domain: dict[tuple[str, str], list[Zone]] = defaultdict(list)
        for zone in self._dns.zones:
            if zone.holds_records:
                # A zone that we made stays with its own project's networks; anyone else's may be shared.
                self._by_domain[zone.domain, home(zone.name) if _is_ours(zone) else ""].append(zone)
        self._matching: dict[tuple[str, str, Content], dict[str, list[Zone]]] = {}
        self._planned: dict[object, str] = {}
        self._claimed: set[str] = set()

    def address_record(self, name: str, addresses: Iterable[str]) -> Record:
        return Record(f"{name}.", "A", self._ttl, tuple(sorted(addresses)))

    def wildcard_record(self, parent: str, target: str) -> Record:
        return Record(f"*.{parent}.", "CNAME", self._ttl, (f"{target}.",))

    def provide(
        self, network: str, apex: str, records: tuple[Record, ...], needed: tuple[Record, ...]
    ) -> tuple[Step, ...]:
        """A new zone holds `records`. One that exists is right if it gives the same answers as the `needed` ones."""
        if taken := self._dns.bound.get(network, {}).get(apex):
            raise Refused(f"Zone {short(taken.name)} already takes {apex} for this network, and cannot be edited here.")
        project = home(network)
        if zone := self._existing(project, apex, needed):
            guards.require_unmanaged(zone.name, zone.api.labels, self._planning.request.include_managed)
            held = tuple(Record.of(each) for record in records if (each := self._held(zone, record)))
            clusters = tuple(each["gkeClusterName"] for each in zone.api.private_visibility_config.gke_clusters)
            return (BindZone(zone.name, apex, network, held, tuple(sorted(map(str, zone.networks))), clusters),)
        names = chain(self._left_empty(project, apex), self._free_names(project, apex))
        return self._creation((project, _content(records)), names, network, apex, records)

    def provide_own(self, network: str, apex: str, records: tuple[Record, ...]) -> tuple[Step, ...]:
        """A zone that the network shares with no other, since its records hold that network's addresses."""
        project, label = home(network), f"{apex.partition('.')[0]}-{leaf(network)}"
        unbound = (zone.name for zone in self._by_domain[apex, project] if not zone.networks)
        names = chain((name for name in unbound if leaf(name) == _stem(label)), self._free_names(project, label))
        return self._creation((network, apex), names, network, apex, records)

    def _creation(
        self, purpose: object, names: Iterator[str], network: str, apex: str, records: tuple[Record, ...]
    ) -> tuple[Step, ...]:
        """Repairs with one purpose share a zone. Each can make it, so that none waits on another."""
        if purpose not in self._planned:
            self._planned[purpose] = next(name for name in names if name not in self._claimed)
            self._claimed.add(self._planned[purpose])
        name = self._planned[purpose]
        return CreateZone(name, apex, records), BindZone(name, apex, network, records)

    def _existing(self, project: str, apex: str, needed: tuple[Record, ...]) -> Zone | None:
        """The nearest right zone, and of those an unmanaged one first."""
        ours, shared = (self._right(apex, owner, needed) for owner in (project, ""))
        return next(iter(ours.get(project) or shared.get(project) or shared.get("", [])), None)

    def _right(self, apex: str, owner: str, needed: tuple[Record, ...]) -> dict[str, list[Zone]]:
        """The right zones by project, and all of them under the empty name."""
        key = apex, owner, _content(needed)
        if key not in self._matching:
            found = self._matching.setdefault(key, defaultdict(list))
            for zone in sorted(self._by_domain[apex, owner], key=lambda zone: guards.is_managed(zone.api.labels)):
                with suppress(Unread):  # a zone that cannot be read is no candidate
                    if _content(filter(None, (self._held(zone, record) for record in needed))) == key[2]:
                        found[home(zone.name)].append(zone)
                        found[""].append(zone)
        return self._matching[key]

    def _held(self, zone: Zone, record: Record) -> RecordSet | None:
        return self._dns.records(zone).nodes.get(domain(record.name), {}).get(record.type)

    def _left_empty(self, project: str, apex: str) -> Iterator[str]:
        """The zones that an interrupted run created and never filled."""
        for zone in self._by_domain[apex, project]:
            if not zone.networks and all(node.keys() <= BORN_WITH for node in self._dns.records(zone).nodes.values()):
                yield zone.name

    def _free_names(self, project: str, label: str) -> Iterator[str]:
        taken = {zone.name for zone in self._planning.estate.snapshot.items(kinds.ZONES, project)}
        names = (_stem(label) + f"-{number}" * (number > 1) for number in count(1))
        yield from (f"{project}/managedZones/{name}" for name in names if name not in taken)


def _stem(label: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", f"privatepath-{label}")[:LONGEST_STEM].rstrip("-")


def _is_ours(zone: Zone) -> bool:
    return OUR_LABELS.items() <= zone.api.labels.items()


def _content(records: Iterable[Record | RecordSet]) -> Content:
    return frozenset((domain(each.name), each.type, frozenset(map(str.lower, each.rrdatas))) for each in records)
