"""Accepted risks: a waived finding keeps its status, but neither fails the run nor is repaired."""

from collections.abc import Iterable, Sequence

from msgspec import structs

from auditor.clock import now
from auditor.judging.finding import Finding
from auditor.policy import Waiver, matches
from auditor.resources.names import relative, short
from auditor.verdict import Status


class Waivers:
    def __init__(self, waivers: Sequence[Waiver]) -> None:
        today = now().date()
        self.current = [waiver for waiver in waivers if waiver.expires >= today]
        self.expired = [waiver for waiver in waivers if waiver.expires < today]

    def apply(self, finding: Finding) -> Finding:
        if finding.status is Status.PASS:
            return finding
        waiver = next((waiver for waiver in self.current if _covers(waiver, finding)), None)
        return structs.replace(finding, waiver=waiver) if waiver else finding

    def unused(self, findings: Iterable[Finding], checks: Sequence[str]) -> list[Waiver]:
        """The waivers that cover nothing, although their check ran."""
        used = {id(finding.waiver) for finding in findings}
        ran = (waiver for waiver in self.current if any(matches(check, (waiver.check,)) for check in checks))
        return [waiver for waiver in ran if id(waiver) not in used]


def _covers(waiver: Waiver, finding: Finding) -> bool:
    names = (finding.resource, short(finding.resource))
    return matches(finding.check, (waiver.check,)) and any(
        matches(name, (relative(waiver.resource),)) for name in names
    )
