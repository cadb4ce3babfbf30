"""What every format says about a run, worded once."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec import structs

from auditor.grouping import grouped
from auditor.judging.coverage import CoverageGap
from auditor.judging.finding import Finding
from auditor.judging.report import Report
from auditor.policy import Waiver
from auditor.resources.gaps import Reason
from auditor.resources.names import short
from auditor.resources.scope import Scope
from auditor.verdict import Status
from auditor.wording import count, listing

MOST_OPTIONS = 20
NOTHING_JUDGED = "Nothing was judged. To judge a network that owns no endpoint, name it with --network."


def provenance(report: Report) -> dict[str, str]:
    run = report.run
    return {
        "version": run.version,
        "time": run.time,
        "identity": run.snapshot.identity or "nobody",
        "scope": _scope(run.scope),
        "source": run.snapshot.source,
        "read_at": run.snapshot.taken,
        "policy_sha256": run.policy_sha256,
        "snapshot_sha256": run.snapshot_sha256,
    }


def _scope(scope: Scope) -> str:
    """The root and all that narrows or widens it. Flat formats repeat it on each row, so it is kept short."""
    root = listing(f"projects/{each}" for each in scope.projects) or str(scope) or "the whole input"
    options = structs.asdict(structs.replace(scope, container="", projects=(), endpoint=""))
    return "; ".join([root, *(f"{name} {listing(values)}" for name, values in options.items() if values)])


def epoch_seconds(report: Report) -> int:
    return int(datetime.fromisoformat(report.run.time).timestamp())


def excuse(finding: Finding, report: Report) -> str:
    """Why a finding that does not pass leaves the run passing; empty for any other."""
    if finding.status is Status.PASS or finding.counts(report.run.fail_on):
        return ""
    if finding.waiver:
        return "waived"
    return "below --fail-on" if finding.severity.rank < report.run.fail_on.rank else "in the baseline"


def headline(report: Report) -> str:
    failures, unknowns = len(report.counting(Status.FAIL)), len(report.counting(Status.UNKNOWN))
    excused = Counter(excuse(finding, report) for finding in report.findings)
    parts = [
        count(failures, "new failure" if report.baseline else "failure"),
        f"{unknowns:,} unknown" if unknowns else "",
        count(len(report.coverage.gaps), "gap") if report.coverage.gaps else "",
        f"{sum(finding.status is Status.PASS for finding in report.findings):,} passed",
        *(f"{number:,} {why}" for why, number in sorted(excused.items()) if why),
    ]
    return ", ".join(filter(None, parts))


def seen(report: Report) -> dict[str, int]:
    coverage = report.coverage
    return {
        "project": len(coverage.projects),
        "client": coverage.clients,
        "endpoint": coverage.endpoints,
        "PSC rule": coverage.rules,
    }


def coverage_line(report: Report) -> str:
    things = ", ".join(count(number, noun) for noun, number in seen(report).items())
    complete = "Some reads failed." if report.coverage.gaps else "Every read succeeded."
    return f"{_scope(report.run.scope)}: {things}. {complete}"


def alike_gaps(gaps: Iterable[CoverageGap]) -> list[list[CoverageGap]]:
    """Gaps that one kind of grant closes are told together."""
    return list(grouped(gaps, _what_closes).values())


def _what_closes(gap: CoverageGap) -> str:
    return gap.remedy.rpartition("--role")[2] if gap.reason is Reason.DENIED else gap.cause


def gap_title(gaps: Sequence[CoverageGap]) -> str:
    places = {short(gap.scopes[0]) if len(gap.scopes) == 1 else gap.place for gap in gaps}
    return f"{listing({gap.kind for gap in gaps})} in {listing(places, most=3)}"


def gap_cause(gaps: Iterable[CoverageGap]) -> str:
    return listing({gap.cause for gap in gaps})


def gap_acceptance(gaps: Sequence[CoverageGap]) -> str:
    """The options that accept all of the gaps, if some do."""
    options = dict.fromkeys(option for gap in gaps for option in re.findall(r"--\S+ \S+", gap.accept))
    return " ".join(options) if all(gap.accept for gap in gaps) and len(options) <= MOST_OPTIONS else ""


def decided_by(finding: Finding) -> str:
    deciding = finding.origin or "".join(finding.evidence[:1])
    return f"Decided by {deciding}" if deciding else ""


def also_explains(others: Sequence[Finding]) -> str:
    affected = {f"{each.check} {each.detail or short(each.resource)}" for each in others}
    return f"Also explains {count(len(others), 'finding')}: {listing(affected, most=3)}" if others else ""


def terms(waiver: Waiver | None) -> str:
    return f"by {waiver.owner} until {waiver.expires}: {waiver.reason}" if waiver else ""


def waiver_notes(report: Report) -> dict[str, list[str]]:
    """The waivers that need their owner's attention."""
    waivers = {"Expired waiver": report.expired_waivers, "Unused waiver": report.unused_waivers}
    return {
        title: [f"{each.check} on {each.resource}, {terms(each)}" for each in group] for title, group in waivers.items()
    }


def notes(report: Report) -> dict[str, list[str]]:
    coverage, waived = report.coverage, (each for each in report.findings if each.waiver)
    titled = {
        "Waived": [f"{each.check} on {each.subject}, {terms(each.waiver)}" for each in waived],
        **waiver_notes(report),
        "Resolved": [f"{each.check} on {each.subject}" for each in report.resolved],
        "Failed before, not verified now": [f"{each.check} on {each.subject}" for each in report.unverified],
        "Vertex AI is on, with no client network (add --network if they call it), in": [
            listing(coverage.projects_without_client)
        ],
        "Assumed": list(report.run.snapshot.assumptions),
        "Locations that Google does not offer you": [listing(coverage.unavailable_locations)],
    }
    return {title: list(dict.fromkeys(items)) for title, items in titled.items() if any(items)}
