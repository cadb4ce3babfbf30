"""Accepted risks: a waived finding keeps its status, but neither fails the run nor is repaired."""

import fnmatch
import re
from collections.abc import Iterable, Sequence
from functools import cache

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
        self._for_check = cache(self._patterns)

    def apply(self, finding: Finding) -> Finding:
        if finding.status is Status.PASS:
            return finding
        full, brief = finding.resource.lower(), short(finding.resource).lower()
        for pattern, waiver in self._for_check(finding.check):
            if pattern.match(full) or pattern.match(brief):
                return structs.replace(finding, waiver=waiver)
        return finding

    def unused(self, findings: Sequence[Finding], checks: Iterable[str]) -> list[Waiver]:
        """The waivers that cover nothing, although their check ran and no failed read hid what they might cover."""
        used = {id(finding.waiver) for finding in findings}
        used.update(
            id(waiver) for check in {f.check for f in findings if f.gap} for _, waiver in self._for_check(check)
        )
        idle = {id(waiver) for check in checks for _, waiver in self._for_check(check)} - used
        return [waiver for waiver in self.current if id(waiver) in idle]

    def _patterns(self, check: str) -> list[tuple[re.Pattern[str], Waiver]]:
        return [(_compiled(waiver.resource), waiver) for waiver in self.current if matches(check, (waiver.check,))]


@cache
def _compiled(resource: str) -> re.Pattern[str]:
    return re.compile(fnmatch.translate(relative(resource.strip()).lower()))
