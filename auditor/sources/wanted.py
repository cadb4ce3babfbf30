"""What to read next, given what has been read: the scope's own resources, and wherever their references lead."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from auditor.network.endpoints import Exposure, is_index
from auditor.network.estate import Estate
from auditor.network.hosts import GOOGLE_DOMAINS
from auditor.network.links import CLOSED
from auditor.network.networks import firewall_scope
from auditor.network.services import Service
from auditor.network.zones import Zone
from auditor.resources import kinds
from auditor.resources.gaps import Unread
from auditor.resources.kind import Kind, Per, Read
from auditor.resources.names import home, project_of


def wanted(estate: Estate, needed: Sequence[Kind[Any]]) -> Iterator[Read[Any]]:
    """The reads not yet attempted. Projects come last, since listing the rest is what finds them."""
    frontier, replies = _Frontier(estate), estate.snapshot.replies
    scopes: dict[Per, list[str]] = {}
    for kind in sorted(needed, key=lambda kind: (kind.per is Per.REFERENCED_PROJECT, kind.per is Per.LOCATION)):
        if kind.per not in scopes:
            scopes[kind.per] = list(frontier.scopes(kind.per))
        attempted = replies[kind.name]
        yield from ((kind, scope) for scope in scopes[kind.per] if scope not in attempted)


class _Frontier:
    def __init__(self, estate: Estate) -> None:
        self._estate, self._scope, self._projects = estate, estate.snapshot.scope, estate.projects
        self._strangers: set[str] = set()

    def scopes(self, per: Per) -> Iterable[str]:
        estate, projects = self._estate, self._projects
        match per:
            case Per.DEMAND:
                return ()
            case Per.CONTAINER:
                return projects.containers
            case Per.REFERENCED_PROJECT:  # the walk may still list them, at no extra cost
                return [f"projects/{ref}" for ref in sorted(self._strangers)] if self._is_walked else ()
            case Per.LINEAGE:
                return [f"projects/{project}" for project in sorted(projects.lineages_to_read(self._members))]
            case Per.PROJECT:
                return self._settled(projects.in_scope)
            case Per.SEARCHED_PROJECT:
                return () if self._scope.regions else self._settled(projects.in_scope)
            case Per.LOCATION:
                searched = self._settled(projects.in_scope)
                return [f"{p}/locations/{each}" for p in searched for each in estate.endpoints.locations(project_of(p))]
            case Per.ENDPOINT | Per.INDEX_ENDPOINT:
                return [name for name in self._single_endpoints if is_index(name) == (per is Per.INDEX_ENDPOINT)]
            case Per.CONSUMER_PROJECT:
                return self._settled(self._consumers)
            case Per.NETWORK_OWNER:
                return self._settled(estate.clients.owners)
            case Per.SERVICE_PROJECT:
                return self._settled(estate.clients.service_projects)
            case Per.CLIENT_PROJECT:
                subnets = filter(None, map(estate.services.lone_subnet_of, self._services))
                return self._settled(map(project_of, (*estate.clients.networks, *subnets)))
            case Per.SITE:
                clients = (client for client in estate.clients.all if projects.is_settled(project_of(client.network)))
                inside = (client for client in clients if not client.on_premises)
                return sorted({firewall_scope(client.network, each) for client in inside for each in client.regions})
            case Per.DNS_PROJECT:
                named = (*self._scope.dns_projects, *estate.policy.dns.projects)
                answering = (project_of(network) for network, _ in self._dns)
                return self._settled({*projects.walked, *projects.named, *self._consumers, *named, *answering})
            case Per.ZONE:
                return sorted({zone.name for _, zone in self._dns if zone and zone.holds_records})
            case Per.RESPONSE_POLICY:
                return sorted({estate.dns.response_policies.get(network, "") for network, _ in self._dns} - {""})
            case Per.ORGANIZATION:
                return sorted(projects.organizations(self._members))
            case Per.ACCESS_POLICY:
                return [policy.name for _, policy in estate.snapshot.all_seen(kinds.ACCESS_POLICIES)]
            case Per.LEVEL_POLICY:
                perimeters = (each for _, each in estate.snapshot.all_seen(kinds.PERIMETERS))
                return sorted({level.rsplit("/", 2)[0] for each in perimeters for level in each.status.levels})
            case Per.MODEL:
                return () if estate.policy.vertex.images is None else sorted(set(self._models()))
            case Per.RUN_PROJECT:
                return self._settled(projects.in_scope) if estate.policy.run.services else ()
            case Per.CONNECTOR:
                connectors = set(filter(None, map(estate.services.connector_of, self._services)))
                return sorted(each for each in connectors if self._settled([project_of(each)]))
            case Per.METRIC:
                placed = (each for each in estate.services.all if each.token_metric and self._is_known(each))
                return sorted({each.token_metric for each in placed})
            case Per.FRONTEND_PROJECT:
                exposed = (each.project for each in self._services if each.admits_external_balancers)
                return self._settled({*self._allowlisted, *exposed})
            case Per.BALANCER_PROJECT:
                attachments = {each for endpoint in estate.psc.endpoints for each in endpoint.listed.attachments}
                serverless = (each for service in self._services for each in estate.frontends.in_front_of(service))
                return sorted({home(each.name) for each in (*estate.frontends.attached_to(attachments), *serverless)})

    def _settled(self, refs: Iterable[str]) -> list[str]:
        """The projects as scopes, by ID. One that may yet turn out to have another name is looked up first."""
        refs = set(refs)
        strangers = {ref for ref in refs if not self._projects.is_settled(ref)}
        self._strangers |= strangers
        return sorted({f"projects/{self._projects.id(ref)}" for ref in refs - strangers})

    def _is_known(self, service: Service) -> bool:
        """Whether the service's project was looked up. Until it is, nothing around the service is worth reading."""
        if not service.is_placed or not self._settled([service.project]):
            return False
        try:
            self._estate.services.home_of(service)
        except Unread:
            return False
        return True

    @cached_property
    def _services(self) -> list[Service]:
        return list(filter(self._is_known, self._estate.services.all))

    def _models(self) -> Iterator[str]:
        for endpoint in self._estate.psc.endpoints:
            with suppress(Unread):
                yield from (self._projects.canonical(each.model_version) for each in endpoint.whole.deployed_models)

    @cached_property
    def _allowlisted(self) -> set[str]:
        endpoints = self._estate.psc.endpoints
        return {each for endpoint in endpoints if endpoint.exposure is Exposure.PSC for each in endpoint.allowlist}

    @cached_property
    def _is_walked(self) -> bool:
        lists = (kinds.FOLDERS, kinds.PROJECTS)
        return all(self._estate.snapshot.attempted(kind, each) for each in self._projects.containers for kind in lists)

    @cached_property
    def _members(self) -> set[str]:
        """The projects whose perimeter matters."""
        members = {
            *(each.project for each in self._estate.psc.endpoints),
            *map(project_of, self._estate.clients.networks),
        }
        return set(map(project_of, self._settled(members)))

    @cached_property
    def _consumers(self) -> set[str]:
        """The projects that may hold a rule that matters."""
        estate = self._estate
        return {
            *self._projects.in_scope,
            *(endpoint.project for endpoint in estate.endpoints.in_scope),
            *self._allowlisted,
            *map(project_of, estate.clients.networks),
            *(project_of(rule) for rule, endpoint in estate.links.declared.items() if self._is_in_scope(endpoint)),
        }

    def _is_in_scope(self, endpoint: str) -> bool:
        name, endpoints = self._projects.canonical(endpoint), self._estate.endpoints
        return name == endpoints.named or endpoints.is_searched(name)

    @cached_property
    def _single_endpoints(self) -> list[str]:
        """Those named or linked from beyond the search, and those that a list showed without a model or attachment."""
        estate = self._estate
        rules = {*estate.psc.rules, *(each for each in estate.psc.consumers if each.project in self._projects.in_scope)}
        mentioned = {
            estate.endpoints.named,
            *(name for rule in rules for name in estate.links.mentioned(rule.api)),
            *(name for client in estate.clients.all for name in client.endpoints or ()),
        } - {""}
        names = {self._projects.canonical(name) for name in mentioned if self._settled([project_of(name)])}
        doubtful = (each.name for each in estate.psc.endpoints if each.needs_second_look)
        return sorted({*(name for name in names if not estate.endpoints.is_searched(name)), *doubtful})

    @cached_property
    def _dns(self) -> list[tuple[str, Zone | None]]:
        """The networks and zones that may answer for Google's names, where that matters."""
        estate = self._estate
        rules = (*estate.psc.rules, *(rule for rule in estate.psc.consumers if rule.status == CLOSED))
        networks = estate.clients.networks | {rule.network for rule in rules}
        return [answerer for network in networks for answerer in estate.dns.zones_about(network, GOOGLE_DOMAINS)]
