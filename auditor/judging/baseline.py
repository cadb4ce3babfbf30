"""Compares a report with an earlier one."""

from msgspec import structs

from auditor.documents import parse_versioned
from auditor.files import Files
from auditor.judging.finding import Change, Finding
from auditor.judging.report import SCHEMA_VERSION, Report, outcome_of
from auditor.verdict import Status

MAX_MEGABYTES = 1024


def load_baseline(location: str, files: Files) -> Report:
    expected = "a whole report, as `audit --format json` writes"
    return parse_versioned(location, files.read(location, MAX_MEGABYTES), Report, expected, SCHEMA_VERSION)


def compared(report: Report, baseline: Report) -> Report:
    before = {finding.id: finding for finding in baseline.findings}
    findings = [structs.replace(each, change=_change(each, before.get(each.id))) for each in report.findings]
    now = {finding.id: finding.status for finding in findings}
    earlier = [each for each in baseline.findings if each.status is Status.FAIL and now.get(each.id) is not Status.FAIL]
    # A failure that is gone is resolved only if this run would have found it, were it still there.
    saw_as_much = (
        (report.run.scope, report.run.policy_sha256) == (baseline.run.scope, baseline.run.policy_sha256)
        and set(report.coverage.projects) >= set(baseline.coverage.projects)
        and not report.coverage.gaps
    )
    decided = {check.id for check in report.checks} - {each.check for each in findings if each.status is Status.UNKNOWN}

    def is_resolved(finding: Finding) -> bool:
        return now[finding.id] is Status.PASS if finding.id in now else saw_as_much and finding.check in decided

    return structs.replace(
        report,
        outcome=outcome_of(findings, report.coverage, report.run.fail_on),
        findings=findings,
        resolved=[finding for finding in earlier if is_resolved(finding)],
        unverified=[finding for finding in earlier if not is_resolved(finding)],
    )


def _change(now: Finding, before: Finding | None) -> Change:
    """Worse counts as new: a changed status, a higher severity, further evidence, or a waiver that has run out."""
    is_same = (
        before is not None
        and now.status is before.status
        and (now.status is Status.PASS or now.severity.rank <= before.severity.rank)
        and (now.status is Status.PASS or set(now.evidence) <= set(before.evidence))
        and (now.waiver is not None or before.waiver is None)
    )
    return Change.UNCHANGED if is_same else Change.NEW
