"""Plans a rule, with its address and prediction records, for an endpoint that a declared client lists."""

import re
from collections import defaultdict
from hashlib import sha256

from auditor.network.addresses import span
from auditor.network.client import Client
from auditor.network.endpoints import Endpoint, Exposure, is_index
from auditor.network.links import ACCEPTED, CLOSED
from auditor.network.probes import destinations, edges
from auditor.network.psc import HTTPS, VECTOR_SEARCH, VertexRule
from auditor.network.resolver import Outcome
from auditor.resources import kinds
from auditor.resources.compute import Subnet
from auditor.resources.names import leaf, project_of, short
from auditor.verdict import Status, Verdict, passed, worst
from auditor.wording import command, listing
from provision import guards
from provision.plan import Need, Refusal, Refused, Repair, RepairKind, refusing
from provision.planning.context import Planning
from provision.planning.predictions import record_steps
from provision.planning.zones import Zones
from provision.steps import CreateRule, ReserveAddress, Step

OUR_PREFIX = "privatepath-"


def plan_connections(planning: Planning, zones: Zones) -> None:
    estate = planning.estate
    unserved = {(each.client, each.detail): each.id for each in planning.failures(RepairKind.CONNECT, "psc.consumer")}
    wishes: dict[tuple[str, frozenset[str] | str], dict[Endpoint, list[Client]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for client in estate.clients.all:
        for endpoint in filter(None, map(estate.endpoints.by_name.get, client.endpoints or ())):
            if endpoint.exposure is Exposure.PSC:
                wishes[client.network, endpoint.listed.attachments or endpoint.name][endpoint].append(client)
    for (network, _), callers in wishes.items():
        endpoints = sorted(callers, key=lambda endpoint: endpoint.name)
        pairs = ((client.name, endpoint.name) for endpoint in endpoints for client in callers[endpoint])
        need = Need(RepairKind.CONNECT, network, endpoints[0].name, tuple(filter(None, map(unserved.get, pairs))))
        with planning.attempt(need):
            clients = list(dict.fromkeys(client for each in callers.values() for client in each))
            _plan(planning, zones, need, endpoints, clients)


def _plan(planning: Planning, zones: Zones, need: Need, endpoints: list[Endpoint], clients: list[Client]) -> None:
    network, names = need.subject, listing(short(endpoint.name) for endpoint in endpoints)
    rules = [rule for rule in planning.estate.psc.serving(endpoints[0]) if rule.network == network]
    steps: list[Step] = []
    if need.findings:
        reserve, create = _new_rule(planning, network, endpoints, clients)
        steps, address, why = [reserve, create], reserve.address, f"No rule in this network serves {names}."
    elif len(rules) == 1 and rules[0].status == ACCEPTED and (address := _reusable(rules[0])):
        why = f"Rule {short(rules[0].resource)} already serves {names}."
        endpoints = [each for each in endpoints if _lacks_record(planning, network, each)]
    else:
        return
    hosts = [endpoint.prediction_host for endpoint in endpoints if not is_index(endpoint.name)]
    skipped: list[Refusal] = []
    with refusing(need, skipped):  # the record is optional: calling the IP works
        steps += record_steps(planning, zones, network, hosts, address) if hosts else ()
    notes = tuple(f"No prediction record is made. {each.reason} {each.remedy}" for each in skipped)
    if steps:
        planning.repairs.append(Repair(need, why, tuple(steps), network, () if skipped else tuple(hosts), notes))


def _reusable(rule: VertexRule) -> str:
    """What to put in a missing record: for a rule that we made, or one that endpoints share."""
    if leaf(rule.resource).startswith(OUR_PREFIX):
        return rule.resource.replace("/forwardingRules/", "/addresses/")
    return rule.api.address if len(rule.endpoints) > 1 else ""


def _lacks_record(planning: Planning, network: str, endpoint: Endpoint) -> bool:
    return planning.estate.dns.resolve(network, endpoint.prediction_host).outcome in (Outcome.PUBLIC, Outcome.NO_ANSWER)


def _new_rule(
    planning: Planning, network: str, endpoints: list[Endpoint], clients: list[Client]
) -> tuple[ReserveAddress, CreateRule]:
    estate, first = planning.estate, endpoints[0]
    for closed in estate.psc.in_network.get(network, ()):
        if closed.status == CLOSED and not closed.endpoints and first in estate.psc.candidates(closed):
            option = command("--connect", f"{closed.resource}={first.name}")
            raise Refused(f"CLOSED rule {short(closed.resource)} may be its rule.", f"If so, add the option:\n{option}")
    stem = re.sub(r"[^a-z0-9]+", "-", leaf(first.name).lower())[:40].strip("-")
    name = f"{OUR_PREFIX}{stem}-{sha256(f'{network} {first.name}'.encode()).hexdigest()[:6]}"
    project = _owner(planning, network, first)
    rule, address = (
        f"projects/{project}/regions/{first.location}/{kind}/{name}" for kind in ("forwardingRules", "addresses")
    )
    whole = {endpoint.name: endpoint.whole for endpoint in endpoints}
    attachment = guards.current_attachment(rule, estate.projects.number(project), whole)
    is_remote = any(client.regions != {first.location} for client in clients)
    subnet = str(_subnet(planning, network, first, clients).name)
    return ReserveAddress(address, subnet), CreateRule(rule, network, is_remote, address, tuple(whole), str(attachment))


def _owner(planning: Planning, network: str, endpoint: Endpoint) -> str:
    """An allowlisted project that can use the network: its own, or a service project of its Shared VPC."""
    host = project_of(network)
    if host in endpoint.allowlist:
        return host
    for project in sorted(endpoint.allowlist):
        if any(
            each.name == host for each in planning.estate.snapshot.items(kinds.SHARED_VPC_HOST, f"projects/{project}")
        ):
            return project
    raise Refused(f"No project on the endpoint's allowlist ({listing(endpoint.allowlist)}) can use this network.")


def _subnet(planning: Planning, network: str, endpoint: Endpoint, clients: list[Client]) -> Subnet:
    """Google chooses the IP, so the firewall must let the clients reach all of the subnet."""
    estate = planning.estate
    subnets = estate.networks.workload_subnets(network, endpoint.location)
    blockers = []
    for subnet in sorted(subnets, key=lambda subnet: all(leaf(subnet.name) != client.subnet for client in clients)):
        verdict = _reachability(planning, subnet, VECTOR_SEARCH if is_index(endpoint.name) else HTTPS, clients)
        if verdict.status is Status.PASS:
            return subnet
        blockers.append(verdict.message)
    raise Refused(blockers[0] if blockers else f"The network has no subnet in {endpoint.location} to hold the rule.")


def _reachability(planning: Planning, subnet: Subnet, port: int, clients: list[Client]) -> Verdict:
    estate, whole = planning.estate, span(subnet.ip_cidr_range)
    verdicts = [passed("")]
    for site in (site for client in clients for site in client.sites):
        ranges = [subnet.ip_cidr_range, *destinations(estate.networks.firewall(subnet.network, site.region))]
        verdicts.append(estate.path.egress(site, [each for each in edges(ranges) if whole.holds(span(each))], port))
    return worst(verdicts)
