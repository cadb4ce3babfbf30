"""The report for a terminal: the verdict, what was seen, the paths, then what to do."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from auditor.judging.causes import Cause, root_causes
from auditor.judging.coverage import CoverageGap
from auditor.judging.finding import Change, Finding
from auditor.judging.report import Outcome, Report
from auditor.judging.trails import Trail
from auditor.reports.screen import MARKS, STYLES, Screen, Styled
from auditor.resources.names import short
from auditor.verdict import Status
from auditor.wording import count, listing

MOST_PATHS, MOST_GAPS, MOST_PER_CHECK, MOST_NOTES = 6, 6, 3, 5
INDENT = 6
BADGES = {
    Outcome.PASS: "bold white on green",
    Outcome.INCOMPLETE: "bold black on yellow",
    Outcome.FAIL: "bold white on red",
}


def render(report: Report) -> str:
    screen = Screen()
    draw(report, screen)
    return screen.plain()


def draw(report: Report, screen: Screen) -> None:
    draw_verdict(report, screen)
    draw_paths(report.paths, screen)
    draw_gaps(report.coverage.gaps, screen)
    _causes(root_causes(report.findings), screen)
    _notes(report, screen)
    run = report.run
    screen.line()
    screen.prose(f"{report.not_examined} --format json lists every finding.", style="dim")
    screen.prose(
        f"privatepath {run.version}, {run.time}; {run.snapshot.source} read of {run.snapshot.taken} as "
        f"{run.snapshot.identity or 'nobody'}; policy {run.policy_sha256[:12]}, snapshot {run.snapshot_sha256[:12]}",
        style="dim",
    )


def headline(report: Report) -> str:
    failures, unknowns = len(report.counting(Status.FAIL)), len(report.counting(Status.UNKNOWN))
    is_compared = any(finding.change for finding in report.findings)
    parts = [
        count(failures, "new failure" if is_compared else "failure"),
        *[f"{unknowns:,} unknown"] * bool(unknowns),
        *[count(len(report.coverage.gaps), "gap")] * bool(report.coverage.gaps),
        f"{sum(finding.status is Status.PASS for finding in report.findings):,} passed",
    ]
    return ", ".join(parts)


def draw_verdict(report: Report, screen: Screen) -> None:
    coverage = report.coverage
    screen.line(Styled(f" {report.outcome.upper()} ", BADGES[report.outcome]), " ", Styled(headline(report), "bold"))
    seen = (
        count(len(coverage.projects), "project"),
        count(coverage.clients, "client"),
        count(coverage.endpoints, "endpoint"),
        count(coverage.rules, "PSC rule"),
    )
    complete = "Some reads failed." if coverage.gaps else "Every read succeeded."
    screen.prose(f"{report.run.scope}: {', '.join(seen)}. {complete}")
    if coverage.is_empty or not report.findings:
        screen.prose(
            "Nothing was judged. To judge a network that owns no endpoint, name it with --network.", style="yellow"
        )


def draw_paths(trails: Sequence[Trail], screen: Screen) -> None:
    """Clients whose paths look the same share a picture."""
    alike: dict[tuple[Status | None, ...], list[Trail]] = defaultdict(list)
    for trail in sorted(trails, key=lambda trail: -trail.status.rank):
        alike[tuple(hop.status for hop in trail.hops)].append(trail)
    if alike:
        screen.heading("Paths")
    for first, *others in list(alike.values())[:MOST_PATHS]:
        screen.prose(listing((trail.client for trail in (first, *others)), most=3), 2)
        parts = [Styled("    ")]
        for hop in first.hops:
            style = f"{'bold ' * (hop.status is not Status.PASS)}{STYLES[hop.status]}" if hop.status else "dim"
            parts += [Styled(f"{MARKS[hop.status] if hop.status else '-'} {hop.hop}", style), Styled(" → ", "dim")]
        screen.line(*parts[:-1])
    if rest := sum(map(len, list(alike.values())[MOST_PATHS:])):
        screen.line(Styled(f"  and {count(rest, 'more client')}", "dim"))


def draw_gaps(gaps: Sequence[CoverageGap], screen: Screen) -> None:
    """Gaps that one kind of grant closes are told together."""
    alike: dict[str, list[CoverageGap]] = defaultdict(list)
    for gap in gaps:
        alike[gap.cause if gap.reason != "permission-denied" else gap.remedy.rpartition("--role")[2]].append(gap)
    if alike:
        screen.heading("Could not see")
    for group in list(alike.values())[:MOST_GAPS]:
        first = group[0]
        where = listing(
            {short(scope) if len(gap.scopes) == 1 else gap.place for gap in group for scope in gap.scopes}, most=3
        )
        lead = [Styled("GAP   ", "bold yellow")]
        screen.prose(f"{listing({gap.kind for gap in group})} in {where}", INDENT, "bold", lead)
        screen.prose(listing({gap.cause for gap in group}), INDENT)
        screen.remedy(first.remedy, INDENT)
        screen.prose(f"Or accept it: {first.accept}" if first.accept else "", INDENT)
    if rest := sum(map(len, list(alike.values())[MOST_GAPS:])):
        screen.line(Styled(f"and {count(rest, 'more gap')}", "dim"))


def _causes(causes: Sequence[Cause], screen: Screen) -> None:
    by_check: dict[tuple[Change | None, Status, str], list[Cause]] = defaultdict(list)
    for cause in causes:
        by_check[cause.lead.change, cause.lead.status, cause.lead.check].append(cause)
    if causes:
        screen.heading("Root causes")
    for (_, _, check), group in by_check.items():
        shown = group if len(group) <= MOST_PER_CHECK else group[:1]
        for cause in shown:
            _cause(cause, screen)
        if rest := group[len(shown) :]:
            names = listing({_subject(cause.lead) for cause in rest}, most=4)
            screen.prose(f"{count(len(rest), 'more cause')} under {check}: {names}", INDENT, "bold")
            screen.line()
    if causes:
        screen.lines.pop()


def _cause(cause: Cause, screen: Screen) -> None:
    lead, *others = cause.findings
    label = Styled(("FAIL" if lead.status is Status.FAIL else "?").ljust(INDENT), f"bold {STYLES[lead.status]}")
    notes = ", ".join(filter(None, [lead.severity, lead.change]))
    screen.line(label, Styled(lead.check, "bold"), f"  {_subject(lead)}  ", Styled(notes, "dim"))
    screen.prose(lead.message, INDENT)
    if lead.evidence:
        screen.prose(f"Decided by {lead.origin or lead.evidence[0]}", INDENT, "dim")
    if others:
        affected = {f"{each.check} {each.detail or short(each.resource)}" for each in others}
        screen.prose(f"Also explains {count(len(others), 'finding')}: {listing(affected, most=3)}", INDENT, "dim")
    screen.remedy(lead.remedy, INDENT)
    screen.line()


def _subject(finding: Finding) -> str:
    return finding.client or short(finding.resource)


def _notes(report: Report, screen: Screen) -> None:
    coverage = report.coverage
    waived = Counter(
        f"{each.check} on {_subject(each)}, by {each.waiver.owner} until {each.waiver.expires}: {each.waiver.reason}"
        for each in report.findings
        if each.waiver
    )
    notes = {
        "Waived": list(waived),
        "Expired waiver": [f"{each.check} on {each.resource}, {each.expires}" for each in report.expired_waivers],
        "Unused waiver": [f"{each.check} on {each.resource}" for each in report.unused_waivers],
        "Resolved": [f"{each.check} on {_subject(each)}" for each in report.resolved],
        "Failed before, not verified now": [f"{each.check} on {_subject(each)}" for each in report.unverified],
        "Vertex AI is on, but no client was judged in": [listing(coverage.projects_without_client)],
        "Locations that Google does not offer you": [listing(coverage.unavailable_locations)],
    }
    notes = {title: list(dict.fromkeys(items)) for title, items in notes.items() if any(items)}
    if notes:
        screen.heading("Notes")
    for title, items in notes.items():
        for item in items[:MOST_NOTES]:
            screen.prose(f"{title}: {item}", 2)
        screen.prose(f"{title}: {len(items) - MOST_NOTES:,} more" if len(items) > MOST_NOTES else "", 2, "dim")
