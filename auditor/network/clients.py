"""Works out who the clients are.

They are those that the policy declares, or else the networks that have to do with Vertex; and each selected Cloud Run
service that sends into a VPC.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

from auditor.network.client import Client
from auditor.network.endpoints import Endpoint, Endpoints, Exposure
from auditor.network.identity import Identity
from auditor.network.networks import Networks
from auditor.network.projects import Projects
from auditor.network.psc import Psc, VertexRule
from auditor.network.services import Services
from auditor.policy import DeclaredClient, Policy
from auditor.resources import kinds
from auditor.resources.gaps import Gap, Unread
from auditor.resources.names import project_of, region_of
from auditor.resources.snapshot import Snapshot
from auditor.resources.vertex import BEYOND_A_REGION


class Clients:
    def __init__(
        self,
        snapshot: Snapshot,
        policy: Policy,
        projects: Projects,
        endpoints: Endpoints,
        psc: Psc,
        networks: Networks,
        services: Services,
    ) -> None:
        self._snapshot, self._projects, self._endpoints = snapshot, projects, endpoints
        self._psc, self._networks = psc, networks
        self.gaps: list[Gap] = list(services.gaps)
        """The failed reads that may be hiding clients."""
        self.owners: set[str] = set()
        """The projects whose list of networks matters."""
        self.service_projects: set[str] = set()
        self._discovered: dict[str, Client] = {}
        self.all = list(self._declared(policy.clients)) if policy.clients else self._discover()
        for service in (each for each in services.all if each.has_vpc_egress):
            with self._noting_gaps():
                self.all.append(services.client_of(service))
        self.networks = {client.network for client in self.all}
        self.owners.update(map(project_of, self.networks))

    def rules_of(self, client: Client) -> list[VertexRule]:
        """The rules that the client is expected to reach. Raises Unread where a hub that may bring one was not read."""
        if client.endpoints is None:
            return self._psc.in_network.get(client.network, [])
        listed = (self._endpoints.by_name[name] for name in client.endpoints if name in self._endpoints.by_name)
        return list(dict.fromkeys(rule for endpoint in listed for rule in self._psc.ways(client.network, endpoint)))

    def way_to(self, client: Client, endpoint: Endpoint) -> VertexRule | None:
        """A rule, of any status, that leads the client to a PSC endpoint. Raises Unread unless None is certain."""
        if ways := self._psc.ways(client.network, endpoint):
            return ways[0]
        self._psc.require_all_rules(endpoint)
        self._psc.require_all_links(endpoint)
        return None

    @contextmanager
    def _noting_gaps(self) -> Iterator[None]:
        try:
            yield
        except Unread as unread:
            self.gaps.append(unread.gap)

    def _declared(self, declarations: Iterable[DeclaredClient]) -> Iterator[Client]:
        taken: set[tuple[str, str]] = set()
        for number, each in enumerate(declarations):
            identity = Identity(frozenset(each.tags), frozenset(each.secure_tags), each.service_account)
            endpoints = each.endpoints and tuple(map(self._projects.canonical, each.endpoints))
            place = f"on-premises through {each.region}" if each.on_premises else each.region
            label = ", ".join(filter(None, [place, each.subnet and f"subnet {each.subnet}", str(identity)]))
            calls = {each.region, *map(region_of, endpoints or ())}
            network = self._projects.canonical(each.network)
            label += f", clients[{number}]" * ((network, label) in taken)
            taken.add((network, label))
            client = Client(network, label, identity, each.subnet, endpoints, {each.region}, calls)
            client.projects.add(project_of(network))
            client.on_premises, client.service_account = each.on_premises, each.service_account
            yield client

    def _discover(self) -> list[Client]:
        by_project: dict[str, list[Endpoint]] = {name: [] for name in self._projects.named & self._projects.in_scope}
        for rule in self._psc.rules:
            self._add(rule.network, rule.project, [rule.region])
        for endpoint in self._endpoints.in_scope:
            by_project.setdefault(endpoint.project, []).append(endpoint)
            if endpoint.exposure is Exposure.PEERED:
                self._add(endpoint.peered_network, endpoint.project, [endpoint.location])
        for network in map(self._projects.canonical, self._snapshot.scope.networks):
            self._add(network, project_of(network), [])
        for project, endpoints in sorted(by_project.items()):
            with self._noting_gaps():
                for network in self._networks_of(project, endpoints):
                    self._add(network, project, [endpoint.location for endpoint in endpoints], tied=False)
        for client in self._discovered.values():
            if not client.regions:
                self._place(client)
        return [client for _, client in sorted(self._discovered.items())]

    def _add(self, network: str, project: str, locations: list[str], *, tied: bool = True) -> None:
        client = self._discovered.setdefault(network, Client(network, tied=tied))
        client.projects.add(project)
        client.calls.update(locations)
        client.regions.update(location for location in locations if location not in BEYOND_A_REGION)

    def _networks_of(self, project: str, endpoints: list[Endpoint]) -> Iterable[str]:
        """Its own; with none, those that hold its rules or its endpoints' rules; with none, all of its host's."""
        self.owners.add(project)
        if own := self._networks.owned_by(project):
            return own
        rules = [*self._rules_by_project[project], *(rule for each in endpoints for rule in self._psc.serving(each))]
        if rules:
            return {rule.network for rule in rules}
        self._require_ties({project, *(each for endpoint in endpoints for each in endpoint.allowlist)})
        self.service_projects.add(project)
        hosts = [host.name for host in self._snapshot.items(kinds.SHARED_VPC_HOST, f"projects/{project}") if host.name]
        self.owners.update(hosts)
        return [network for host in hosts for network in self._networks.owned_by(host)]

    @cached_property
    def _rules_by_project(self) -> dict[str, list[VertexRule]]:
        rules = defaultdict(list)
        for rule in self._psc.rules:
            rules[rule.project].append(rule)
        return rules

    def _place(self, client: Client) -> None:
        """Give regions to a client that no rule or endpoint places."""
        regions = set(self._snapshot.scope.regions)
        try:
            if not regions:
                self._require_ties(client.projects)
                regions = {subnet.region for subnet in self._networks.workload_subnets(client.network)}
        except Unread as unread:
            client.gap = unread.gap
        client.calls |= regions
        client.regions = regions - BEYOND_A_REGION.keys()

    def _require_ties(self, projects: set[str]) -> None:
        """Falling back to a wider guess is right only when no rule or endpoint can be hiding."""
        self._snapshot.require((kinds.FORWARDING_RULES, f"projects/{project}") for project in sorted(projects))
        for project in sorted(projects & self._projects.in_scope):
            self._endpoints.require_search(project)
