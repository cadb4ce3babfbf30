"""What `provision` tells its operator, and the one thing that it asks."""

from collections.abc import Sequence

import typer
from msgspec import structs

from auditor.cli import log
from auditor.cli.output import new_screen, show
from auditor.reports.screen import Styled
from auditor.wording import count
from provision import diff
from provision.applying.applier import Outcome
from provision.cli.provision import RunOptions
from provision.plan import Refusal, Repair
from provision.running.run import Run
from provision.state.journal import FINISHED, Entry, Journal, Result

DONE, FAILED = Styled("done        ", "bold green"), Styled("FAILED      ", "bold red")
REFUSED, UNSEEN = Styled("refused     ", "bold red"), Styled("cannot see  ", "bold yellow")
UNVERIFIED = Styled("unverified  ", "bold yellow")


def confirms(number: int) -> bool:
    try:
        return typer.confirm(f"Apply {count(number, 'repair')}?", err=True)
    except typer.Abort:  # Ctrl-C or Ctrl-D
        typer.echo(err=True)
        return False


def say(sentence: str, *commands: str) -> None:
    screen = new_screen()
    screen.prose(sentence)
    for each in commands:
        screen.command(each, 2)
    show(screen)


def present_plan(repairs: Sequence[Repair], refusals: Sequence[Refusal], if_empty: str, *notes: str) -> None:
    screen = new_screen()
    diff.draw_plan(repairs, refusals, screen)
    for sentence in (*notes, diff.summary(repairs, refusals, if_empty)):
        screen.prose(sentence, style="bold")
    show(screen)


def present_unfinished(entries: Sequence[Entry]) -> None:
    screen = new_screen()
    screen.prose("An earlier run has not finished. This comes first:", style="bold")
    for entry in entries:
        why = f"Run {entry.run} began to recreate it, so it may be missing now. {entry.message}"
        diff.draw_plan([structs.replace(entry.repair, why=why)], (), screen)
    show(screen)


def tell(run: str, outcome: Outcome) -> None:
    need, screen, mark = outcome.repair.need, new_screen(), _mark(outcome)
    screen.prose(f"{need.kind}  {diff.title(need)}", len(mark.text), lead=[mark])
    screen.prose(outcome.message, diff.INDENT)
    screen.remedy(outcome.remedy, diff.INDENT)
    show(screen)
    message = f"{diff.title(need)}: {outcome.result}. {outcome.message}".strip()
    fields = {"run": run, "kind": need.kind, "resource": need.subject, "result": outcome.result}
    log.event("repair.finished", message, quiet=True, **fields)


def conclude(run: Run, journal: Journal, options: RunOptions) -> None:
    tally, name = run.tally, journal.holder.run
    counts = {"applied": len(tally.applied), "refused": len(tally.refusals), "failed": len(tally.failed)}
    summary = ", ".join(f"{number:,} {word}" for word, number in counts.items())
    if tally.applied or tally.failed or run.changes:
        say(f"Run {name}: {summary}.")
        say(f"Journal: {journal.store.location}/{FINISHED}")
    if tally.unapplied and not options.emit:
        say(f"{count(len(tally.unapplied), 'repair')} not applied: {_why_not(run, options)}")
    elif not tally.has_planned:
        say("The run stopped before it looked for more to repair. Run it again to go on.")
    fields = {"run": name, "exit_code": tally.exit_code, "unapplied": len(tally.unapplied), **counts}
    log.event("provision.finished", summary, severity="WARNING" if tally.exit_code else "INFO", quiet=True, **fields)


def _why_not(run: Run, options: RunOptions) -> str:
    if not options.apply:
        return "add --apply to make the changes."
    if run.is_stopped:
        return "the run stopped early. Run it again to go on."
    if run.is_at_limit:
        return f"--max-changes is {run.max_changes}. Run it again, or raise the limit."
    return "not confirmed."


def _mark(outcome: Outcome) -> Styled:
    if outcome.is_blind:
        return UNVERIFIED if outcome.wrote else UNSEEN
    return {Result.APPLIED: DONE, Result.FAILED: FAILED}.get(outcome.result, REFUSED)
