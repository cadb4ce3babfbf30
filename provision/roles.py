"""Custom roles derived from the calls that the code makes, and what a caller lacks of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

from auditor.judging.check import Check, needs_of
from auditor.network.estate import Estate
from auditor.policy import Policy
from auditor.resources import kinds
from auditor.resources.gaps import Gap, Reason, Unread
from auditor.resources.kind import Kind, Per
from auditor.resources.names import home, project_of
from provision import access
from provision.applying import cloud
from provision.planning.planner import plan_needs, proof_checks

FRESH_READS = (cloud.RULE, cloud.ADDRESS, cloud.ZONE, cloud.NAMED_RECORDS, kinds.ENDPOINT, kinds.INDEX_ENDPOINT)
COMPANIONS = {"compute.forwardingRules.list": "compute.globalForwardingRules.list"}
"""What Google asks for beside a call's own permission."""
OF_AN_ORGANIZATION = (Per.ORGANIZATION, Per.ACCESS_POLICY, Per.LEVEL_POLICY)
MOST_IN_A_CALL = 100
CALLS_AT_ONCE = 16
SETTLED = (Reason.DENIED, Reason.UNAVAILABLE, Reason.NOT_FOUND)
NOTES = (
    "Create it in the organization, since a project's custom role cannot list projects or folders:",
    "  gcloud iam roles create privatepath_{name} --organization=NUMBER --file=THIS_FILE",
    "Grant apart: roles/storage.objectUser on any gs:// bucket that holds {kept}, and",
    "roles/serviceusage.serviceUsageConsumer on the quota project, if there is one.",
)


@dataclass(frozen=True)
class Role:
    name: str
    description: str
    kept: str
    """What its holder may keep in Cloud Storage."""
    checks: Sequence[Check]
    reads: Sequence[Kind[Any]]
    left_out: Sequence[Kind[Any]]
    """What the checks would read under another policy."""
    writes: frozenset[str] = frozenset()

    @property
    def permissions(self) -> set[str]:
        return _permissions(self.reads) | self.writes

    def yaml(self) -> str:
        lines = [
            *(f"# {note.format(name=self.name, kept=self.kept)}" for note in NOTES),
            *(f"# Add {kind.permission} if {kind.only_when}." for kind in self.left_out),
            f"title: privatepath {self.name}",
            f"description: {self.description}",
            "stage: GA",
            "includedPermissions:",
            *(f"- {permission}" for permission in sorted(self.permissions)),
        ]
        return "\n".join(lines) + "\n"


def audit_role(policy: Policy, checks: Sequence[Check]) -> Role:
    description = "Read the private network path to Vertex AI."
    return Role("audit", description, "reports", checks, *_split(policy, needs_of(checks)))


def repair_role(policy: Policy) -> Role:
    checks, description = proof_checks(policy), "Plan repairs, and write Private Service Connect rules and private DNS."
    writes = {each for name, group in vars(access).items() if name.startswith("TO_") for each in group}
    reads, left_out = _split(policy, dict.fromkeys([*plan_needs(checks), *FRESH_READS]))
    return Role("repair", description, "--state", checks, reads, left_out, frozenset(writes))


def _split(policy: Policy, needs: Iterable[Kind[Any]]) -> tuple[list[Kind[Any]], list[Kind[Any]]]:
    """The kinds that may be read under this policy, and those that never are."""
    idle = [Per.MODEL] * (policy.vertex.images is None)
    idle += [Per.RUN_PROJECT, Per.CONNECTOR, Per.METRIC] * (not policy.run.services)
    return [kind for kind in needs if kind.per not in idle], [kind for kind in needs if kind.per in idle]


def _permissions(reads: Iterable[Kind[Any]]) -> set[str]:
    return {each for kind in reads for each in (kind.permission, COMPANIONS.get(kind.permission, kind.permission))}


class Shortfall(NamedTuple):
    places: int
    lacking: dict[str, set[str]]
    """By project, folder or organization."""
    gaps: list[Gap]
    """What could not be tested, or may hide more places."""


def shortfall(api: cloud.Cloud, estate: Estate, roles: Sequence[Role]) -> Shortfall:
    """`estate` holds what the roles' checks read, which shows where the scope leads."""
    needed: dict[str, set[str]] = defaultdict(set)
    for place, permissions in (each for role in roles for each in _needs(estate, role)):
        needed[place] |= permissions
    lacking: dict[str, set[str]] = defaultdict(set)
    read = dict.fromkeys(kind for role in roles for kind in role.reads)
    failures = [gap for kind in read for gap in estate.snapshot.failures(kind)]
    for gap in failures:
        if gap.reason is Reason.DENIED:
            lacking[gap.place].add(gap.permission)
    gaps = [gap for gap in failures if gap.reason not in SETTLED]

    def test(place: str) -> list[str] | Gap:
        permissions = sorted(needed[place])
        calls = (permissions[start : start + MOST_IN_A_CALL] for start in range(0, len(permissions), MOST_IN_A_CALL))
        try:
            return [each for call in calls for each in api.lacking(place, call)]
        except Unread as unread:
            return unread.gap

    api.start_clock()
    with ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
        for place, found in zip(needed, pool.map(test, needed), strict=True):
            if isinstance(found, Gap):
                gaps.append(found)
            elif found:
                lacking[place].update(found)
    return Shortfall(len(needed), dict(lacking), gaps)


def _needs(estate: Estate, role: Role) -> Iterator[tuple[str, set[str]]]:
    """Google refuses to test a permission on a resource beneath the level that it applies to."""
    snapshot, projects = estate.snapshot, estate.projects
    local = [kind for kind in role.reads if kind.per not in (Per.CONTAINER, *OF_AN_ORGANIZATION)]
    if snapshot.scope.container:
        yield snapshot.scope.container, _permissions(kind for kind in role.reads if kind.per is Per.CONTAINER)
    # A read that worked settles it: the grant may be on the access policy, not on the organization.
    unproved = [
        kind for kind in role.reads if kind.per in OF_AN_ORGANIZATION and snapshot.failures(kinds.ACCESS_POLICIES)
    ]
    yield from ((each, _permissions(unproved)) for each in snapshot.replies[kinds.ACCESS_POLICIES.name] if unproved)
    for project in sorted(projects.in_scope):
        yield f"projects/{project}", _permissions(local) | role.writes
    for kind in local:
        for project in sorted({projects.id(project_of(scope)) for scope in snapshot.replies[kind.name]} - {""}):
            yield f"projects/{project}", _permissions([kind])
    networks = estate.clients.networks if kinds.NETWORKS in role.reads else ()
    for name in (*networks, *(rule.resource for rule in estate.psc.rules)) if role.writes else ():
        yield home(name), _permissions(kind for kind in FRESH_READS if kind.service != "aiplatform") | role.writes
