"""Fills a Snapshot from a source until nothing that a piece of work needs is left unread."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from msgspec import structs

from auditor.network.estate import Estate
from auditor.network.links import SeenLink
from auditor.network.projects import Projects
from auditor.policy import Policy
from auditor.resources.gaps import Reason
from auditor.resources.kind import Kind, Read
from auditor.resources.names import leaf, project_of
from auditor.resources.snapshot import NOTHING, Reply
from auditor.sources.source import Source
from auditor.sources.wanted import wanted

T = TypeVar("T")
READING_PER_THINKING = 3


def gather(
    source: Source,
    policy: Policy,
    needed: Sequence[Kind[Any]],
    work: Callable[[Estate], T],
    remembered: Mapping[str, SeenLink] | None = None,
) -> T:
    """The result of `work`, which must be pure: it is repeated if it asks for a needed kind in a scope not yet read."""
    snapshot = source.snapshot
    asked: set[Read[Any]] = set()
    while True:
        began = time.monotonic()
        estate = Estate(snapshot, policy, remembered or {})
        reads = [read for read in wanted(estate, needed) if read not in asked]
        thinking = time.monotonic() - began
        if not reads and not source.is_busy:
            snapshot.missed.clear()
            result = work(estate)
            reads = [read for read in snapshot.missed if read[0] in needed and not snapshot.attempted(*read)]
            if not reads:
                return result
        asked.update(reads)
        source.start(reads)
        for (kind, scope), reply in source.replies(thinking * READING_PER_THINKING):
            asked.discard((kind, scope))
            snapshot.record(kind, scope, _interpreted(kind, reply, estate.projects))


def _interpreted(kind: Kind[Any], reply: Reply, projects: Projects) -> Reply:
    """A disabled API means "none" only when it is disabled in the very project that was read."""
    gap = reply.gap
    if not (gap and gap.reason is Reason.DISABLED and kind.optional_api and reply.items is NOTHING):
        return reply
    is_own = projects.id(leaf(gap.consumer)) == project_of(gap.scope)
    return Reply(gap=structs.replace(gap, reason=Reason.UNUSED)) if is_own else reply
