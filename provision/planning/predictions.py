"""Plans an endpoint's prediction record."""

from collections.abc import Sequence

from msgspec import structs

from auditor.network.addresses import within
from auditor.network.endpoints import PREDICTION_DOMAIN
from auditor.network.links import endpoint_of_host
from auditor.network.resolver import Outcome, Resolution
from auditor.resources import kinds
from auditor.resources.compute import Address
from auditor.resources.names import domain, home, short
from auditor.wording import count
from provision.plan import Need, Refused, Repair, RepairKind
from provision.planning import records
from provision.planning.context import Planning
from provision.planning.zones import Zones
from provision.steps import ChangeRecords, Record, Step


def plan_stale_records(planning: Planning) -> None:
    estate = planning.estate
    for finding in planning.failures(RepairKind.DNS, "dns.endpoint-record"):
        network, host = finding.resource, finding.detail
        need = Need(RepairKind.DNS, network, host, (finding.id,))
        with planning.attempt(need):
            planning.require_dns_mandate(network)
            endpoint = estate.endpoints.by_name[estate.projects.canonical(endpoint_of_host(host))]
            rules = [rule for rule in estate.psc.serving(endpoint) if rule.network == network]
            if len(rules) != 1:
                raise Refused(f"{count(len(rules), 'rule')} in this network serve the endpoint; it takes exactly one.")
            step = _repointing(planning, network, host, estate.dns.resolve(network, host), rules[0].api.address)
            planning.repairs.append(Repair(need, finding.message, (step,), network, (host,)))


def record_steps(planning: Planning, zones: Zones, network: str, hosts: list[str], address: str) -> list[Step]:
    """Gives each host the address, whether it lacks a zone, lacks a record, or has a record that leads nowhere."""
    planning.require_dns_mandate(network)
    steps: list[Step] = []
    homeless = []
    for host in hosts:
        resolution, record = planning.estate.dns.resolve(network, host), zones.address_record(host, [address])
        if resolution.outcome is Outcome.PUBLIC:
            homeless.append(record)
        elif resolution.outcome is Outcome.NO_ANSWER and (last := resolution.steps[-1]).name == host:
            steps.append(records.replacement(planning, records.writable(planning, last.source, last.zone), [record]))
        else:
            steps.append(_repointing(planning, network, host, resolution, address))
    return [*steps, *zones.provide_own(network, PREDICTION_DOMAIN, tuple(homeless))] if homeless else steps


def _repointing(planning: Planning, network: str, host: str, resolution: Resolution, address: str) -> ChangeRecords:
    last = resolution.steps[-1]
    if not last.record or domain(last.record.name) != host or resolution.outcome is not Outcome.ADDRESSES:
        raise Refused(f"{host} has no A record of its own to change: {resolution.reason}.")
    zone = records.writable(planning, last.source, last.zone)
    if not planning.request.repoint:
        for stale in sorted(resolution.addresses - {address}):
            if holder := _holder(planning, {network, *zone.networks}, stale):
                raise Refused(
                    f"{host} leads to {stale}, {holder}, which may be deliberate.", "Pass --repoint to change it."
                )
    return records.replacement(planning, zone, [structs.replace(Record.of(last.record), rrdatas=(address,))], ("A",))


def _holder(planning: Planning, networks: set[str], address: str) -> str:
    """What may be using an address, in any project that has to do with these networks."""
    estate, snapshot = planning.estate, planning.estate.snapshot
    projects = sorted(
        {
            *map(home, networks),
            *(home(rule.resource) for each in networks for rule in estate.psc.in_network.get(each, ())),
        }
    )
    snapshot.require((kind, project) for project in projects for kind in (kinds.FORWARDING_RULES, kinds.ADDRESSES))
    for rule in planning.rules_by_address.get(address, ()):
        if rule.network in networks or not rule.network:
            return f"which rule {short(rule.name)} holds"
    for project in projects:
        if reserved := snapshot.index(kinds.ADDRESSES, project, _by_ip).get(address):
            return f"which address {short(reserved.name)} holds"
    ranges = (subnet.ip_cidr_range for each in sorted(networks) for subnet in estate.networks.workload_subnets(each))
    return "" if within(address, ranges) else "outside the network's subnets"


def _by_ip(addresses: Sequence[Address]) -> dict[str, Address]:
    return {address.address: address for address in addresses}
