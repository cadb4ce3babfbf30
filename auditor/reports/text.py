"""The report for a terminal: the verdict, what was seen, the paths, then what to do."""

from collections.abc import Sequence

from auditor.grouping import grouped
from auditor.judging.causes import Cause, by_check, root_causes
from auditor.judging.coverage import CoverageGap
from auditor.judging.report import Outcome, Report
from auditor.judging.trails import HopState, Trail
from auditor.reports import summary
from auditor.reports.screen import MARKS, STYLES, Screen, Styled
from auditor.verdict import Status
from auditor.wording import count, listing

MOST_PATHS, MOST_GAPS, MOST_PER_CHECK, MOST_NOTES = 6, 6, 3, 5
INDENT = 6
FOOTER = (
    "privatepath {version}, {time}; {source} read of {read_at} as {identity}; "
    "policy {policy_sha256:.12}, snapshot {snapshot_sha256:.12}"
)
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
    screen.line()
    screen.prose(f"{report.not_examined} --format json lists every finding.", style="dim")
    screen.prose(FOOTER.format_map(summary.provenance(report)), style="dim")


def draw_verdict(report: Report, screen: Screen) -> None:
    badge = Styled(f" {report.outcome.upper()} ", BADGES[report.outcome])
    screen.line(badge, " ", Styled(summary.headline(report), "bold"))
    screen.prose(summary.coverage_line(report))
    if report.judged_nothing:
        screen.prose(summary.NOTHING_JUDGED, style="yellow")


def draw_paths(trails: Sequence[Trail], screen: Screen) -> None:
    """Clients whose paths look the same share a picture."""
    worst_first = sorted(trails, key=lambda trail: -trail.status.rank)
    alike = grouped(worst_first, lambda trail: tuple(hop.status for hop in trail.hops))
    if alike:
        screen.heading("Paths")
    for first, *others in list(alike.values())[:MOST_PATHS]:
        screen.prose(listing((trail.client for trail in (first, *others)), most=3), 2)
        parts = [Styled("    ")]
        for hop in first.hops:
            parts += [_hop(hop), Styled(" → ", "dim")]
        screen.line(*parts[:-1])
    if rest := sum(map(len, list(alike.values())[MOST_PATHS:])):
        screen.line(Styled(f"  and {count(rest, 'more client')}", "dim"))


def _hop(state: HopState) -> Styled:
    if not state.status:
        return Styled(f"- {state.hop}", "dim")
    colour = STYLES[state.status]
    return Styled(f"{MARKS[state.status]} {state.hop}", colour if state.status is Status.PASS else f"bold {colour}")


def draw_gaps(gaps: Sequence[CoverageGap], screen: Screen) -> None:
    alike = summary.alike_gaps(gaps)
    if alike:
        screen.heading("Could not see")
    for group in alike[:MOST_GAPS]:
        first = group[0]
        screen.prose(summary.gap_title(group), INDENT, "bold", [Styled("GAP   ", "bold yellow")])
        screen.prose(summary.gap_cause(group), INDENT)
        screen.remedy(first.remedy, INDENT)
        if accept := summary.gap_acceptance(group):
            screen.prose("Or accept it:", INDENT)
            screen.command(accept, INDENT + 2)
    if rest := sum(map(len, alike[MOST_GAPS:])):
        screen.line(Styled(f"and {count(rest, 'more gap')}", "dim"))


def _causes(causes: Sequence[Cause], screen: Screen) -> None:
    if causes:
        screen.heading("Root causes")
    for group in by_check(causes):
        shown = group if len(group) <= MOST_PER_CHECK else group[:1]
        for cause in shown:
            _cause(cause, screen)
        if rest := group[len(shown) :]:
            names = listing({cause.lead.subject for cause in rest}, most=4)
            screen.prose(f"{count(len(rest), 'more cause')} under {group[0].lead.check}: {names}", INDENT, "bold")
            screen.line()
    if causes:
        screen.lines.pop()


def _cause(cause: Cause, screen: Screen) -> None:
    lead, *others = cause.findings
    label = Styled(("FAIL" if lead.status is Status.FAIL else "?").ljust(INDENT), f"bold {STYLES[lead.status]}")
    notes = ", ".join(filter(None, [lead.severity, lead.change]))
    screen.line(label, Styled(lead.check, "bold"), f"  {lead.subject}  ", Styled(notes, "dim"))
    screen.prose(lead.message, INDENT)
    screen.prose(summary.decided_by(lead), INDENT, "dim")
    screen.prose(summary.also_explains(others), INDENT, "dim")
    screen.remedy(lead.remedy, INDENT)
    screen.line()


def _notes(report: Report, screen: Screen) -> None:
    notes = summary.notes(report)
    if notes:
        screen.heading("Notes")
    for title, items in notes.items():
        for item in items[:MOST_NOTES]:
            screen.prose(f"{title}: {item}", 2)
        if rest := items[MOST_NOTES:]:
            screen.prose(f"{title}: {len(rest):,} more", 2, "dim")
