"""Compares a report with an earlier one."""

import re
from collections.abc import Callable

from msgspec import structs

from auditor.documents import parse_versioned
from auditor.files import Files
from auditor.judging.finding import Change, Finding
from auditor.judging.report import SCHEMA_VERSION, Report, outcome_of
from auditor.resources.names import project_of
from auditor.verdict import Status

MAX_MEGABYTES = 1024


def load_baseline(location: str, files: Files) -> Report:
    expected = "a whole report, as `audit --format json` writes"
    return parse_versioned(location, files.read(location, MAX_MEGABYTES), Report, expected, SCHEMA_VERSION)


def compared(report: Report, baseline: Report) -> Report:
    before = {finding.id: finding for finding in baseline.findings}
    same_wording = report.run.version == baseline.run.version
    findings = [
        structs.replace(each, change=_change(each, before.get(each.id), same_wording)) for each in report.findings
    ]
    changes, would_find = {finding.id: finding.change for finding in findings}, _would_find(report, baseline)
    earlier = [
        structs.replace(
            each,
            waiver=None,
            change=changes.get(each.id) or (Change.RESOLVED if would_find(each) else Change.UNVERIFIED),
        )
        for each in baseline.findings
        if each.status is Status.FAIL
    ]
    return structs.replace(
        report,
        outcome=outcome_of(findings, report.coverage, report.run.fail_on),
        findings=findings,
        baseline=baseline.run,
        resolved=[finding for finding in earlier if finding.change is Change.RESOLVED],
        unverified=[finding for finding in earlier if finding.change is Change.UNVERIFIED],
    )


def _change(now: Finding, before: Finding | None, same_wording: bool) -> Change:
    if before and before.status is Status.FAIL and now.status is not Status.FAIL:
        return Change.RESOLVED if now.status is Status.PASS else Change.UNVERIFIED
    if not before or now.status is not before.status:
        return Change.NEW
    if now.status is Status.PASS:
        return Change.UNCHANGED
    is_another_fault = same_wording and not _fault(now) <= _fault(before)
    return Change.NEW if is_another_fault or _is_worse(now, before) else Change.UNCHANGED


def _fault(finding: Finding) -> set[str]:
    """The words of the first sentence, which says what is wrong. The rest is context, such as where we searched."""
    return set(re.findall(r"\w+", finding.message.partition(". ")[0]))


def _is_worse(now: Finding, before: Finding) -> bool:
    """It has a higher severity or further evidence, or its waiver has run out."""
    return (
        now.severity.rank > before.severity.rank
        or not set(now.evidence) <= set(before.evidence)
        or (before.waiver is not None and now.waiver is None)
    )


def _would_find(report: Report, baseline: Report) -> Callable[[Finding], bool]:
    """Whether this run would have found a failure of the baseline, were it still there."""
    coverage = report.coverage
    projects = set(coverage.projects)
    saw_as_much = (
        _question(report) == _question(baseline)
        and projects >= set(baseline.coverage.projects)
        and set(coverage.unavailable_locations) <= set(baseline.coverage.unavailable_locations)
        and not coverage.gaps
    )
    undecided = {finding.check for finding in report.findings if finding.status is Status.UNKNOWN}
    decided = {check.id for check in report.checks} - undecided if saw_as_much else set()
    # A network that stops being a client, or stops calling a region, takes its failures out of sight with it.
    deserted = {project_of(network) for network, _, _ in _sites(baseline) - _sites(report)}
    watched = projects - deserted
    return lambda finding: finding.check in decided and project_of(finding.resource) in watched


def _question(report: Report) -> tuple[object, ...]:
    return report.run.scope, report.run.policy_sha256, report.run.snapshot.source


def _sites(report: Report) -> set[tuple[str, str, str]]:
    return {(trail.network, trail.client, region) for trail in report.paths for region in trail.regions or [""]}
