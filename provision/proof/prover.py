"""Proves repairs on a copy of the Snapshot, and refuses those that do not hold."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from auditor.judging.check import Check
from auditor.judging.finding import Finding
from auditor.judging.runner import judge
from auditor.network.endpoints import PREDICTION_DOMAIN
from auditor.network.estate import Estate
from auditor.network.hosts import VERTEX
from auditor.network.resolver import MAX_PEERED_NETWORKS
from auditor.resources.names import short
from auditor.verdict import Status
from provision.plan import Need, Refusal, Refused, Repair, refusing
from provision.proof.draft import repaired
from provision.proof.reach import Reach, require_pass
from provision.steps import BindZone, ChangeRecords, resource_of


class Proof(NamedTuple):
    repairs: tuple[Repair, ...]
    refusals: list[Refusal]
    passing: set[str]
    """The findings that pass once the repairs are made, in the networks that they affect."""

    def clears(self, need: Need) -> bool:
        return bool(need.findings) and self.passing.issuperset(need.findings)


def prove(estate: Estate, checks: Sequence[Check], findings: Sequence[Finding], repairs: Sequence[Repair]) -> Proof:
    """The repairs are tried together; those that fail are dropped, and the rest tried again without them."""
    refusals: list[Refusal] = []
    repairs = _without_clashes(repairs, refusals)
    while repairs:
        trial = _Trial(estate, checks, findings, repairs)
        objections = trial.objections() or trial.unexplained_regressions()
        if not objections:
            return Proof(tuple(repairs), refusals, trial.passing)
        refusals += objections
        refused = {objection.need for objection in objections}
        repairs = [repair for repair in repairs if repair.need not in refused]
    return Proof((), refusals, set())


def _without_clashes(repairs: Sequence[Repair], refusals: list[Refusal]) -> list[Repair]:
    """Networks that share a zone may want the same record; they cannot have it hold different things."""
    wanted: dict[tuple[str, tuple[str, str]], object] = {}
    kept = []
    for repair in repairs:
        with refusing(repair.need, refusals):
            for step in (step for step in repair.steps if isinstance(step, ChangeRecords)):
                for record in step.additions:
                    if wanted.setdefault((step.zone, record.key), record) != record:
                        raise Refused(
                            f"Another network that shares zone {short(step.zone)} needs {record.name} to differ."
                        )
            kept.append(repair)
    return kept


class _Trial:
    def __init__(self, before: Estate, checks: Sequence[Check], findings: Sequence[Finding], repairs: Sequence[Repair]):
        self._before, self._repairs = before, repairs
        self._after = replace(before, snapshot=repaired(before.snapshot, repairs))
        self._reach = Reach(before, self._after)
        self._zones = {zone.name: zone for zone in self._after.dns.zones}
        self._affected = {repair.need: self._networks_affected(repair) for repair in repairs}
        self._now = {each.id: each for each in judge(self._after, checks, set().union(*self._affected.values()))}
        self.passing = {id for id, finding in self._now.items() if finding.status is Status.PASS}
        self._regressions = [
            self._now[each.id]
            for each in findings
            if each.status is Status.PASS and each.id in self._now and each.id not in self.passing
        ]
        self._blamed = {name: each for each in self._regressions for name in (each.resource, *each.evidence)}

    def objections(self) -> list[Refusal]:
        refusals: list[Refusal] = []
        for repair in self._repairs:
            with refusing(repair.need, refusals):
                self._examine(repair)
        return refusals

    def unexplained_regressions(self) -> list[Refusal]:
        """What no one repair can be blamed for refuses all those in its network, or else all."""
        if not self._regressions:
            return []
        suspects = [
            (repair, self._blamed[network])
            for repair in self._repairs
            for network in sorted(self._affected[repair.need] & self._blamed.keys())[:1]
        ]
        blamed = suspects or [(repair, self._regressions[0]) for repair in self._repairs]
        return [Refusal(repair.need, _breaks(finding)) for repair, finding in blamed]

    def _examine(self, repair: Repair) -> None:
        for finding in filter(None, map(self._now.get, repair.need.findings)):
            require_pass(finding, "It would not be enough. Afterwards:")
        for network in sorted(self._affected[repair.need]):
            for host in (host for host in repair.hosts if not host.endswith(PREDICTION_DOMAIN)):
                if self._before.dns.resolve(network, host).steps != self._after.dns.resolve(network, host).steps:
                    self._require_no_peered_endpoint(repair, network)
                    self._reach.require(network, host)
        for host in repair.hosts:
            if host.endswith(PREDICTION_DOMAIN):
                self._reach.require_rule(repair.network, host)
        for finding in filter(None, (self._blamed.get(resource_of(step)) for step in repair.steps)):
            raise Refused(_breaks(finding))

    def _require_no_peered_endpoint(self, repair: Repair, network: str) -> None:
        """A peered endpoint's own host name lies beneath the Vertex AI domain, where a wildcard would capture it."""
        zones = (self._zones[step.zone] for step in repair.steps if isinstance(step, BindZone | ChangeRecords))
        added = (record.name for step in repair.steps if isinstance(step, ChangeRecords) for record in step.additions)
        is_bound = any(isinstance(step, BindZone) for step in repair.steps)
        if (
            (VERTEX in repair.hosts and is_bound)
            or any(zone.domain == VERTEX for zone in zones)
            or f"*.{VERTEX}." in added
        ):
            if network in self._before.endpoints.peered_networks:
                raise Refused(
                    f"Network {short(network)} is peered to an endpoint, whose host name lies under {VERTEX}."
                )
            self._before.path.require_not_peered(network)

    def _networks_affected(self, repair: Repair) -> set[str]:
        """Its own, those bound to a zone that it edits, and those that DNS-peer into any of them."""
        edited = (self._zones[step.zone] for step in repair.steps if isinstance(step, ChangeRecords))
        networks = {repair.network, *(network for zone in edited for network in zone.networks)}
        for _ in range(MAX_PEERED_NETWORKS - 1) if repair.hosts else ():
            networks |= {peer for network in networks for peer in self._peers[network]}
        return networks

    @cached_property
    def _peers(self) -> dict[str, set[str]]:
        peers: dict[str, set[str]] = defaultdict(set)
        for zone in self._zones.values():
            if zone.api.peering_config:
                peers[zone.api.peering_config.target_network.network_url].update(zone.networks)
        return peers


def _breaks(finding: Finding) -> str:
    return f"It would break {finding.check}, which passes now. Afterwards: {finding.message}"
