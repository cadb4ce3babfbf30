"""Each client's path, hop by hop, as its findings show it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import StrEnum

from msgspec import Struct

from auditor.grouping import grouped
from auditor.judging.finding import Finding
from auditor.network.client import Client
from auditor.network.estate import Estate
from auditor.resources.gaps import Unread
from auditor.verdict import Severity, Status


class Hop(StrEnum):
    DNS = "DNS"
    ROUTE = "route"
    FIREWALL = "firewall"
    PSC = "PSC"
    ENDPOINT = "endpoint"
    PERIMETER = "perimeter"


HOP_OF_FAMILY = {
    "dns": Hop.DNS,
    "route": Hop.ROUTE,
    "subnet": Hop.ROUTE,
    "hybrid": Hop.ROUTE,
    "firewall": Hop.FIREWALL,
    "psc": Hop.PSC,
    "vertex": Hop.ENDPOINT,
    "perimeter": Hop.PERIMETER,
}
HOP_OF_CHECK = {"run.vpc-egress": Hop.ROUTE, "frontend.endpoint": Hop.ENDPOINT}


class HopState(Struct, frozen=True, gc=False):
    hop: Hop
    status: Status | None
    """None where nothing was judged, or all that is wrong is waived or below --fail-on."""
    finding: str = ""
    """The ID of the finding that decides the status."""


class Trail(Struct, frozen=True):
    client: str
    network: str
    regions: list[str]
    hops: list[HopState]

    @property
    def status(self) -> Status:
        statuses = (hop.status for hop in self.hops if hop.status)
        return max(statuses, key=lambda status: status.rank, default=Status.UNKNOWN)


def hop_of(check: str) -> Hop | None:
    return HOP_OF_CHECK.get(check) or HOP_OF_FAMILY.get(check.partition(".")[0])


class PathFindings:
    """Finds the findings that lie on a client's path."""

    def __init__(self, estate: Estate, findings: Iterable[Finding]) -> None:
        self._estate = estate
        self._by_subject: dict[tuple[str, str], list[Finding]] = defaultdict(list)
        self._perimeter_of: dict[str, str] = {}
        for finding in findings:
            self._by_subject[finding.resource, finding.client].append(finding)
            if finding.check == "perimeter.membership" and finding.status is Status.PASS:
                self._perimeter_of[finding.resource] = finding.evidence[0]
        self._endpoints_in = grouped(estate.psc.endpoints, lambda endpoint: endpoint.project)

    def of(self, client: Client) -> Iterator[Finding]:
        resources = dict.fromkeys(self._resources(client))
        perimeters = dict.fromkeys(self._perimeter_of[each] for each in resources if each in self._perimeter_of)
        for resource in resources | perimeters:
            yield from self._by_subject.get((resource, client.name), ())
            yield from self._by_subject.get((resource, ""), ())

    def _resources(self, client: Client) -> Iterator[str]:
        yield from (client.resource, client.network)
        with suppress(Unread):  # the client's own findings then say so
            sites = () if client.connector else client.sites
            yield from (subnet.name for site in sites for subnet in self._estate.path.subnets(site))
        rules = []
        with suppress(Unread):
            rules = self._estate.clients.rules_of(client)
        yield from (rule.resource for rule in rules)
        endpoints = [endpoint for rule in rules for endpoint in rule.endpoints]
        if client.endpoints is None:
            endpoints += (endpoint for project in sorted(client.projects) for endpoint in self._endpoints_in[project])
        for name in (*(endpoint.name for endpoint in endpoints), *(client.endpoints or ())):
            yield from (name, name.partition("/locations/")[0])


def trails_of(estate: Estate, findings: Iterable[Finding], fail_on: Severity) -> list[Trail]:
    on_path = PathFindings(estate, findings)
    trails = []
    for client in estate.clients.all:
        deciding: dict[Hop | None, Finding] = {}
        excused = set()
        for finding in on_path.of(client):
            hop = hop_of(finding.check)
            if finding.status is not Status.PASS and finding.severity.rank < fail_on.rank:
                continue
            if finding.waiver:
                excused.add(hop)
            elif hop not in deciding or finding.status.rank > deciding[hop].status.rank:
                deciding[hop] = finding
        shown = {hop: each for hop, each in deciding.items() if each.status is not Status.PASS or hop not in excused}
        hops = [HopState(hop, shown[hop].status, shown[hop].id) if hop in shown else HopState(hop, None) for hop in Hop]
        trails.append(Trail(client.name, client.network, sorted(client.regions), hops))
    return trails
