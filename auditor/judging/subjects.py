"""The things that checks judge, and how each is found in an estate."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from auditor.judging.check import finds
from auditor.network.client import Client, OfClient, Site
from auditor.network.endpoints import PREDICTION_DOMAIN, Endpoint, Exposure, is_index
from auditor.network.estate import Estate
from auditor.network.hosts import Host
from auditor.network.links import endpoint_of_host
from auditor.network.psc import VertexRule
from auditor.network.services import Service
from auditor.network.subject import Subject, Unseen
from auditor.network.zones import Names
from auditor.policy import SelectedService
from auditor.resources import kinds
from auditor.resources.compute import Subnet
from auditor.resources.gaps import Gap, Unread
from auditor.resources.names import short


def endpoint_gaps(estate: Estate) -> list[Gap]:
    return estate.endpoints.gaps + estate.snapshot.failures(kinds.ENDPOINT)


def rule_gaps(estate: Estate) -> list[Gap]:
    return estate.psc.gaps + estate.endpoints.gaps


@finds(Endpoint, kinds.FOR_RULES, endpoint_gaps)
def endpoints(estate: Estate) -> list[Endpoint]:
    return estate.psc.endpoints


@dataclass(frozen=True, eq=False)
class ServingProject(Subject):
    """A project in scope, with its endpoints."""

    id: str
    endpoints: list[Endpoint]

    @property
    def resource(self) -> str:
        return f"projects/{self.id}"


@finds(ServingProject, kinds.FOR_ENDPOINTS, endpoint_gaps)
def serving_projects(estate: Estate) -> Iterator[ServingProject]:
    grouped = defaultdict(list)
    for endpoint in estate.endpoints.in_scope:
        grouped[endpoint.project].append(endpoint)
    return (ServingProject(id, found) for id, found in grouped.items() if id in estate.projects.in_scope)


@finds(VertexRule, kinds.FOR_RULES, rule_gaps)
def rules(estate: Estate) -> list[VertexRule]:
    return estate.psc.rules


@finds(Client, kinds.FOR_CLIENTS, rule_gaps)
def clients(estate: Estate) -> Iterator[Client | Unseen]:
    yield from map(Unseen, estate.clients.gaps)
    for client in estate.clients.all:
        gap = estate.networks.absence(client.network)
        yield Unseen(gap, client.network, client.name) if gap else client


def _placed(estate: Estate) -> Iterator[Client | Unseen]:
    """The clients, and a stand-in for each one's regions where those could not be worked out."""
    for client in clients(estate):
        yield client
        if isinstance(client, Client) and client.gap:
            yield Unseen(client.gap, client.network, client.name)


@finds(Site, kinds.FOR_CLIENTS, rule_gaps)
def sites(estate: Estate) -> Iterator[Site | Unseen]:
    """The clients inside a VPC, in each of their regions."""
    for client in _placed(estate):
        if isinstance(client, Unseen):
            yield client
        elif not client.on_premises:
            yield from client.sites


@dataclass(frozen=True, eq=False)
class Landing(Site):
    """An on-premises client, in the region where its link lands."""


@finds(Landing, kinds.FOR_CLIENTS, lambda _: ())
def landings(estate: Estate) -> Iterator[Landing]:
    return (Landing(client, region) for client in estate.clients.all if client.on_premises for region in client.regions)


@finds(Service, kinds.FOR_SERVICES, lambda estate: estate.services.gaps)
def services(estate: Estate) -> list[Service]:
    return estate.services.all


@dataclass(frozen=True, eq=False)
class Selector(Subject):
    """An entry of the policy's `run.services`."""

    number: int
    entry: SelectedService

    @property
    def resource(self) -> str:
        return f"run.services[{self.number}]"


@finds(Selector, kinds.FOR_SERVICES, lambda _: ())
def selectors(estate: Estate) -> list[Selector]:
    entries = estate.policy.run.services if estate.projects.in_scope else ()
    return [Selector(number, entry) for number, entry in enumerate(entries)]


@dataclass(frozen=True, eq=False)
class ClientHost(OfClient):
    """A host name, or every name under a domain, that a client needs."""

    host: Host

    @property
    def detail(self) -> str:
        return str(self.host)


@finds(ClientHost, (*kinds.FOR_CLIENTS, *kinds.FOR_DNS), rule_gaps)
def hosts(estate: Estate) -> Iterator[ClientHost | Unseen]:
    for client in _placed(estate):
        yield from (
            [client] if isinstance(client, Unseen) else (ClientHost(client, h) for h in estate.path.hosts(client))
        )


@dataclass(frozen=True, eq=False)
class InNetwork(Subject):
    network: str

    @property
    def resource(self) -> str:
        return self.network

    @property
    def networks(self) -> tuple[str, ...]:
        return (self.network,)


@dataclass(frozen=True, eq=False)
class ClientNetwork(InNetwork):
    """A network, with the clients in it."""

    clients: tuple[Client, ...]


@finds(ClientNetwork, kinds.FOR_CLIENTS, rule_gaps)
def client_networks(estate: Estate) -> Iterator[ClientNetwork | Unseen]:
    grouped = defaultdict(list)
    for client in clients(estate):
        if isinstance(client, Unseen):
            yield client
        else:
            grouped[client.network].append(client)
    yield from (ClientNetwork(network, tuple(members)) for network, members in grouped.items())


@dataclass(frozen=True, eq=False)
class ClientSubnet(InNetwork):
    """A subnet that a client's workloads run in."""

    subnet: Subnet

    @property
    def resource(self) -> str:
        return self.subnet.name


@finds(ClientSubnet, kinds.FOR_CLIENTS, rule_gaps)
def client_subnets(estate: Estate) -> Iterator[ClientSubnet | Unseen]:
    for site in sites(estate):
        try:
            if isinstance(site, Unseen):
                yield site
            elif not site.client.connector:
                yield from (ClientSubnet(site.client.network, subnet) for subnet in estate.path.subnets(site))
        except Unread as unread:
            yield Unseen(unread.gap, site.resource, site.client_name)


@dataclass(frozen=True, eq=False)
class Connection(OfClient):
    """A client, in one region, and a rule that it is expected to reach."""

    site: Site
    rule: VertexRule

    @property
    def detail(self) -> str:
        return f"{short(self.rule.resource)} in {self.rule.region}"


@finds(Connection, (*kinds.FOR_CLIENTS, *kinds.FOR_HUBS), rule_gaps)
def connections(estate: Estate) -> Iterator[Connection | Unseen]:
    for client in estate.clients.all:
        try:
            expected = estate.clients.rules_of(client)
        except Unread as unread:
            yield Unseen(unread.gap, client.network, client.name)
            continue
        for rule in expected:
            # A discovered client is wherever its rules are; a declared one is in its one region.
            site = Site(client, rule.region) if rule.region in client.regions else client.sites[0]
            yield Connection(client, site, rule)


@dataclass(frozen=True, eq=False)
class ListedEndpoint(OfClient):
    """An endpoint that a declared client says it must reach."""

    name: str

    @property
    def detail(self) -> str:
        return self.name


@finds(ListedEndpoint, kinds.FOR_CLIENTS, lambda _: ())
def listed_endpoints(estate: Estate) -> Iterator[ListedEndpoint]:
    return (ListedEndpoint(client, name) for client in estate.clients.all for name in client.endpoints or ())


@dataclass(frozen=True, eq=False)
class PredictionName(InNetwork):
    """An endpoint's optional DNS name, as one network sees it."""

    endpoint: Endpoint

    @property
    def detail(self) -> str:
        return self.endpoint.prediction_host


@finds(PredictionName, (*kinds.FOR_CLIENTS, *kinds.FOR_DNS), rule_gaps)
def prediction_names(estate: Estate) -> Iterator[PredictionName]:
    """In each network that has a way to the endpoint; for one with no rule, in the first that sees its record."""
    psc = estate.psc
    named = {each.name: each for each in psc.endpoints if each.exposure is Exposure.PSC and not is_index(each.name)}
    judged = set(psc.rules)
    for endpoint in list(named.values()):
        for network in dict.fromkeys(rule.network for rule in psc.sharing(endpoint) if rule in judged):
            named.pop(endpoint.name, None)
            yield PredictionName(network, endpoint)
    for each in connections(estate):
        if isinstance(each, Connection) and each.rule.network != each.client.network:
            propagated = (
                endpoint for endpoint in each.rule.endpoints if endpoint.name in (each.client.endpoints or ())
            )
            yield from (PredictionName(each.client.network, one) for one in propagated if not is_index(one.name))
    searched: set[Names] = set()
    for network in sorted(estate.clients.networks) if named else ():
        try:
            unsearched = [each for each in estate.dns.names_about(network, PREDICTION_DOMAIN) if each not in searched]
        except Unread:
            yield from (PredictionName(network, named.pop(name)) for name in list(named))
            return
        searched.update(unsearched)
        for host in (host for records in unsearched for host in records.nodes):
            with suppress(KeyError):
                yield PredictionName(network, named.pop(estate.projects.canonical(endpoint_of_host(host))))


@dataclass(frozen=True, eq=False)
class Member(Subject):
    """A project that serves, or a network that calls: something that belongs inside a perimeter."""

    name: str

    @property
    def resource(self) -> str:
        return self.name

    @property
    def is_network(self) -> bool:
        return "/networks/" in self.name


@finds(Member, (*kinds.FOR_CLIENTS, *kinds.FOR_PERIMETERS), rule_gaps)
def members(estate: Estate) -> Iterator[Member | Unseen]:
    yield from map(Member, {f"projects/{endpoint.project}" for endpoint in estate.psc.endpoints})
    yield from (each if isinstance(each, Unseen) else Member(each.network) for each in client_networks(estate))
