"""Plans the narrowest DNS change that makes an API host private."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import structs

from auditor.judging.finding import Finding
from auditor.network.addresses import VIPS
from auditor.network.hosts import Host
from auditor.network.resolver import Outcome, Resolution
from auditor.network.zones import Zone
from auditor.wording import listing
from provision.plan import Need, Refused, Repair, RepairKind
from provision.planning import records, whole_api
from provision.planning.context import Planning
from provision.planning.zones import Zones
from provision.steps import Record, Step

RESTRICTED_HOST = "restricted.googleapis.com"


def plan_api_hosts(planning: Planning, zones: Zones) -> None:
    failures = planning.failures(RepairKind.DNS, "dns.restricted-vip", "dns.wildcard-cname")
    if planning.request.whole_api_zone:
        failures = whole_api.plan_whole_api_zones(planning, zones, failures)
    by_domain: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in failures:
        by_domain[finding.resource, finding.detail.removeprefix("*.")].append(finding)
    for (network, apex), findings in sorted(by_domain.items()):
        need = Need(RepairKind.DNS, network, apex, tuple(finding.id for finding in findings))
        with planning.attempt(need):
            planning.require_dns_mandate(network)
            failing = sorted({Host(apex, finding.detail.startswith("*.")) for finding in findings})
            steps = _Domain(planning, zones, network, apex).repair(failing)
            hosts = (apex, Host(apex, is_wildcard=True).name)
            planning.repairs.append(Repair(need, findings[0].message, steps, network, hosts))


class _Domain:
    """One domain, as one network sees it."""

    def __init__(self, planning: Planning, zones: Zones, network: str, apex: str) -> None:
        self._planning, self._zones, self._network, self._apex = planning, zones, network, apex
        self._dns = planning.estate.dns
        self._addresses = planning.estate.targets.repair_addresses(network)
        self._at_apex, self._beneath = zones.address_record(apex, self._addresses), zones.wildcard_record(apex, apex)

    def repair(self, failing: list[Host]) -> tuple[Step, ...]:
        found = {host: self._dns.resolve(self._network, host.name) for host in failing}
        if any(resolution.outcome is Outcome.PUBLIC for resolution in found.values()):
            return self._narrow_zone(failing)
        completions = {host: list(self._completions(host, resolution)) for host, resolution in found.items()}
        if elsewhere := [host for host in failing if not completions[host]]:
            return self._repoint(failing, elsewhere[0], found[elsewhere[0]])
        by_zone: dict[Zone, list[Record]] = defaultdict(list)
        for zone, record in (each for completion in completions.values() for each in completion):
            by_zone[zone].append(record)
        return tuple(records.replacement(self._planning, zone, new, ("A",)) for zone, new in by_zone.items())

    def _narrow_zone(self, failing: list[Host]) -> tuple[Step, ...]:
        both = (self._at_apex, self._beneath)
        needs_wildcard = any(host.is_wildcard for host in failing)
        return self._zones.provide(self._network, self._apex, both, both if needs_wildcard else both[:1])

    def _completions(self, host: Host, resolution: Resolution) -> Iterator[tuple[Zone, Record]]:
        """The records that finish what the deciding zone evidently means; none where it means something else."""
        last = resolution.steps[-1]
        if resolution.outcome is Outcome.BROKEN:
            # Without its A record, the usual wildcard answers for its own target.
            looping = next((step for step in resolution.steps if step.name == RESTRICTED_HOST and step.record), None)
            if looping and looping.record and looping.record.name.startswith("*"):
                zone = records.writable(self._planning, looping.source, looping.zone)
                yield zone, self._zones.address_record(RESTRICTED_HOST, self._addresses)
        elif resolution.outcome is Outcome.NO_ANSWER and last.name in (host.name, self._apex, RESTRICTED_HOST):
            zone = records.writable(self._planning, last.source, last.zone)
            if last.name != host.name or not host.is_wildcard:
                yield zone, self._zones.address_record(last.name, self._addresses)
                return
            yield zone, self._beneath
            if not self._dns.records(zone).nodes.get(self._apex, {}).keys() & {"A", "CNAME"}:
                yield zone, self._at_apex
        elif last.record and not last.record.routing_policy:
            accepted = self._planning.request.policy.api_targets
            for vip in (vip for vip in VIPS if vip.target in accepted and resolution.addresses < vip.addresses):
                whole = structs.replace(Record.of(last.record), rrdatas=tuple(sorted(vip.addresses)))
                yield records.writable(self._planning, last.source, last.zone), whole

    def _repoint(self, failing: list[Host], host: Host, resolution: Resolution) -> tuple[Step, ...]:
        answering = [step for step in resolution.steps if step.name == host.name][-1]
        if not answering.zone and answering.record:
            records.writable(self._planning, answering.source, None)
        if not self._planning.request.repoint:
            where = listing(resolution.addresses) or "nowhere"
            raise Refused(
                f"{host} leads to {where} ({resolution.reason}), which may be deliberate.",
                "Pass --repoint to move Vertex AI's hosts alone, or accept the target in the policy's api_targets.",
            )
        zone = answering.zone
        if not zone or zone.domain != self._apex or not zone.holds_records:
            return self._narrow_zone(failing)
        new = [self._beneath if each.is_wildcard else self._at_apex for each in failing]
        return (records.replacement(self._planning, records.writable(self._planning, zone.name, zone), new),)
