"""Proves that a changed DNS answer cuts nobody off: no client, and no bystander who uses the same resolver."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from auditor.judging.finding import Finding
from auditor.judging.subjects import Connection, connections
from auditor.network.addresses import NOT_ROUTED, VIP_ADDRESSES, as_ranges, within
from auditor.network.advertising import advertisement
from auditor.network.client import Client, Site
from auditor.network.estate import Estate
from auditor.network.firewall import Sender
from auditor.network.identity import Identity
from auditor.network.links import ACCEPTED
from auditor.network.networks import firewall_scope
from auditor.network.path import NOBODY, egress_verdict, route_verdict
from auditor.network.probes import destinations, public_api_addresses
from auditor.network.psc import HTTPS, VertexRule
from auditor.network.resolver import Outcome, Resolution
from auditor.network.routes import routers_of
from auditor.resources import kinds
from auditor.resources.compute import Subnet
from auditor.resources.gaps import Unread
from auditor.resources.names import home, short
from auditor.verdict import Status, Verdict, passed, worst
from auditor.wording import listing
from provision.plan import Refused

Addresses = frozenset[str]
MEND_FIRST = "Mend that first. For a client, `privatepath audit` gives the command."


def require_pass(verdict: Verdict | Finding, otherwise: str, remedy: str = "") -> None:
    if verdict.gap:
        raise Unread(verdict.gap)
    if verdict.status is not Status.PASS:
        raise Refused(f"{otherwise} {verdict.message}", remedy)


class Reach:
    def __init__(self, before: Estate, after: Estate) -> None:
        self._before, self._after = before, after
        self._proved: set[tuple[str, Outcome, Addresses, Addresses]] = set()

    def require(self, network: str, host: str) -> None:
        """Raise Refused if the host's new answer in this network might not work for someone."""
        old, new = self._before.dns.resolve(network, host), self._after.dns.resolve(network, host)
        key = network, old.outcome, old.addresses, new.addresses
        if (old.outcome, old.answers) == (new.outcome, new.answers) or key in self._proved:
            return
        answers_now = old.outcome not in (Outcome.NO_ANSWER, Outcome.BROKEN)
        if new.outcome is not Outcome.ADDRESSES:
            if answers_now:
                raise Refused(f"{host} would stop resolving in network {short(network)}: {new.reason}.")
            return
        try:
            self._require_reachable(network, old if answers_now else None, new.addresses)
        except Refused as refused:
            where = f"It would send {host} to {listing(as_ranges(new.addresses))} in network {short(network)}"
            raise Refused(f"{where}, {refused.reason}", refused.remedy) from None
        self._proved.add(key)

    def require_rule(self, network: str, host: str) -> None:
        """Raise Refused unless an endpoint's name would lead to a rule that works for its clients."""
        addresses = self._after.dns.resolve(network, host).addresses
        for rule in filter(None, (self._rules.get((network, address)) for address in sorted(addresses))):
            where = f"It would send {host} to rule {short(rule.resource)}"
            if rule.status != ACCEPTED:
                raise Refused(f"{where}, which is {rule.status}.")
            for site in self._callers[rule]:
                if site.region != rule.region and not rule.api.allow_psc_global_access:
                    raise Refused(f"{where}, which lacks the global access that client {site.client.name} needs.")
                verdict = self._after.path.egress(site, addresses, HTTPS)
                require_pass(verdict, f"{where}, which client {site.client.name} might not reach.", MEND_FIRST)

    @cached_property
    def _rules(self) -> dict[tuple[str, str], VertexRule]:
        return {(rule.network, rule.api.address): rule for rule in self._after.psc.consumers}

    @cached_property
    def _callers(self) -> dict[VertexRule, list[Site]]:
        callers = defaultdict(list)
        for each in connections(self._after):
            if isinstance(each, Connection) and _is_in_the_cloud(each.client):
                callers[each.rule].append(each.site)
        return callers

    def _require_reachable(self, network: str, old: Resolution | None, addresses: Addresses) -> None:
        sites = self._sites[network]
        if not (old or sites):
            return
        if not addresses <= VIP_ADDRESSES and not addresses <= self._after.targets.api_rules(network).keys():
            raise Refused("which has no PSC rule at that address.")
        for site in sites:
            verdict = worst(
                [*self._after.path.routing(site, addresses), self._after.path.egress(site, addresses, HTTPS)]
            )
            require_pass(verdict, f"where client {site.client.name} might not reach it.", MEND_FIRST)
        if old:
            self._require_bystanders(network, old, addresses)
            self._require_on_premises(network, addresses)

    @cached_property
    def _sites(self) -> dict[str, list[Site]]:
        sites: dict[str, list[Site]] = defaultdict(list)
        for client in self._before.clients.all:
            sites[client.network] += client.sites if _is_in_the_cloud(client) else ()
        return sites

    def _require_bystanders(self, network: str, old: Resolution, addresses: Addresses) -> None:
        estate, project = self._before, home(network)
        regions = sorted({subnet.region for subnet in estate.networks.workload_subnets(network)})
        if regions:
            firewalls = [(kinds.FIREWALLS, firewall_scope(network, region)) for region in regions]
            estate.snapshot.require([(kinds.NETWORKS, project), *firewalls])
        for region in regions:
            for subnet, identity, verdict in _Region(estate, network, region, old, addresses).cut_off():
                who = f"workloads in subnet {short(subnet.name)}" + (f" with {identity}" if identity != NOBODY else "")
                raise Refused(f"and cut off {who}, which may reach Vertex AI now. {verdict.message}", MEND_FIRST)

    def _require_on_premises(self, network: str, addresses: Addresses) -> None:
        policy, server = self._before.dns.server_policies.get(network, ("", None))
        if not (server and server.enable_inbound_forwarding):
            return
        routers = routers_of(self._before.snapshot, network)
        for heard, silent in (advertisement(routers, address) for address in addresses):
            if silent or not heard:
                raise Refused(
                    f"and cut off on-premises hosts: server policy {short(policy)} answers them by inbound forwarding, "
                    "but Cloud Router does not advertise that address on every session.",
                    f"Advertise {listing(as_ranges(addresses))} first.",
                )


def _is_in_the_cloud(client: Client) -> bool:
    return not getattr(client, "on_premises", False)


class _Region:
    """Everyone in one region of a network, before and after an answer changes."""

    def __init__(self, estate: Estate, network: str, region: str, old: Resolution, addresses: Addresses) -> None:
        self._estate, self._network, self._new = estate, network, sorted(addresses)
        self._subnets = estate.networks.workload_subnets(network, region)
        self._firewall = estate.networks.firewall(network, region)
        self._routes = estate.networks.routes(network, region)
        ranges = destinations(self._firewall) | self._routes.destinations
        self._old = sorted(old.addresses) or public_api_addresses(ranges)
        # A subnet without private access is no worse off if the old answer needed it too.
        self._needed_access = bool(old.addresses) and old.addresses <= VIP_ADDRESSES | addresses

    def cut_off(self) -> Iterator[tuple[Subnet, Identity, Verdict]]:
        access = {each: self._estate.path.private_access(each) for each in self._subnets if not self._needed_access}
        lacking = {subnet: verdict for subnet, verdict in access.items() if verdict.status is not Status.PASS}
        for identity in self._identities():
            is_open = self._arrival(self._new, Sender(identity)).status is Status.PASS
            suspects = list(lacking) if is_open else self._subnets
            for subnet in suspects if suspects and self._may_reach_now(Sender(identity)) else ():
                sender = Sender(identity, subnet.ip_cidr_range)
                verdict = lacking.get(subnet) or self._arrival(self._new, sender)
                if verdict.status is not Status.PASS and self._may_reach_now(sender):
                    yield subnet, identity, verdict

    def _identities(self) -> list[Identity]:
        rules = (rule for address in (*self._old, *self._new) for rule in self._firewall.rules_about(address))
        targets = dict.fromkeys([self._routes.targets, *(rule.targets for rule in rules)])
        return list(dict.fromkeys([NOBODY, *(identity for each in targets for identity in each.identities())]))

    def _may_reach_now(self, sender: Sender) -> bool:
        return any(self._arrival([address], sender).status is not Status.FAIL for address in self._old)

    def _arrival(self, addresses: list[str], sender: Sender) -> Verdict:
        routed = [address for address in addresses if not self._is_local(address)]
        route = route_verdict(self._routes, self._network, routed, sender) if routed else passed("")
        return worst([route, egress_verdict(self._firewall, addresses, HTTPS, sender)])

    def _is_local(self, address: str) -> bool:
        """A PSC address for Google APIs needs no route, and an internal one may have one that we cannot see."""
        return within(address, NOT_ROUTED) or (address in self._new and address not in VIP_ADDRESSES)
