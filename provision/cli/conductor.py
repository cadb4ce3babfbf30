"""The conversation between `provision` and its operator."""

from collections.abc import Sequence
from contextlib import nullcontext
from datetime import timedelta
from importlib import import_module

import typer
from msgspec import structs

from auditor.cli import log
from auditor.cli.options import ConnectionOptions, ScopeOptions, duration
from auditor.cli.output import emit, new_screen, show
from auditor.cli.session import Session
from auditor.reports.screen import Styled
from auditor.sources.saved import encode_snapshot
from auditor.wording import count
from provision import diff
from provision.applying.applier import Applied
from provision.cli.provision import PlanOptions, RunOptions
from provision.cli.request import open_store, request_of, require_sense
from provision.limits import UNATTENDED_MAX_CHANGES
from provision.plan import Refusal, Repair
from provision.plan_file import load_plan, save_plan
from provision.planning.undo import reversal
from provision.run import Run
from provision.state.journal import FINISHED, Entry, Journal, Result, new_run
from provision.state.store import Holder, Locked

DONE, FAILED = Styled("done        ", "bold green"), Styled("FAILED      ", "bold red")
REFUSED, UNSEEN = Styled("refused     ", "bold red"), Styled("cannot see  ", "bold yellow")
UNVERIFIED = Styled("unverified  ", "bold yellow")


class Conductor:
    def __init__(self, scope: ScopeOptions, wishes: PlanOptions, options: RunOptions, connection: ConnectionOptions):
        require_sense(scope, wishes, options)
        self._options, self._session = options, Session(connection)
        session, self._saved, self._checksum = self._session, None, ""
        if options.plan:
            self._saved = load_plan(options.plan, session.files, options.approve)
            self._checksum = self._saved.checksum
        elif not options.undo:
            self._request = request_of(session, scope, wishes)
        for output in filter(None, (options.out, options.save_snapshot)):
            session.files.require_writable(output)
        cool_down = timedelta(seconds=duration("--cool-down", options.cool_down))
        is_unattended = options.yes and not options.plan and not options.undo
        limit = UNATTENDED_MAX_CHANGES if is_unattended and options.max_changes is None else options.max_changes
        store, self._holder = open_store(session, options.state), Holder.me(new_run(), session.api.identity)
        self._run = Run(session.api, session.live, store, Journal(store, self._holder), self._tell, cool_down, limit)

    def conduct(self) -> int:
        """Returns the exit code."""
        try:
            with self._run.store.lock(self._holder) if self._options.apply else nullcontext():
                if self._options.apply:
                    self._run.journal.tidy()
                self._undo(self._options.undo) if self._options.undo else self._repair()
        except Locked as locked:
            # Not `provision.finished`: an overlap pages no one, and a lock that never frees shows as silence.
            log.event("provision.locked", f"{locked}. Nothing was done.", severity="WARNING", exit_code=3)
            return 3
        return self._conclude()

    def _repair(self) -> None:
        run, options = self._run, self._options
        unfinished = [_as_left(entry) for entry in run.unfinished()]
        if unfinished and not options.emit:
            self._present("An earlier run has not finished. This comes first:", unfinished, ())
        if unfinished and self._may_apply(unfinished):
            run.resume()
        else:
            run.tally.unapplied += unfinished
        if run.is_stopped or (options.apply and run.tally.unapplied):
            return
        planned = run.replan(self._saved) if self._saved else run.plan(self._request)
        plan = planned.plan
        run.tally.refusals += plan.refusals
        if options.emit:
            run.tally.unapplied += plan.repairs
            emit(import_module(f"provision.emit.{options.emit}").render(plan))
            return
        run.remember(planned.estate)
        if options.save_snapshot:
            self._session.files.write(options.save_snapshot, encode_snapshot(planned.estate.snapshot), private=True)
        closing = diff.tally(
            plan.repairs, plan.refusals, "Nothing else to repair." if unfinished else "Nothing to repair."
        )
        self._present("", plan.repairs, plan.refusals, closing)
        if options.out:
            self._checksum = save_plan(plan, options.out, self._session.files)
        if self._checksum:
            self._say(f"Checksum of {options.out or options.plan}:", self._checksum)
        if plan.repairs and self._may_apply(plan.repairs):
            # A question can wait for hours, and the proof holds only for the estate that was read.
            run.apply(plan.repairs if options.yes else run.reconsider(plan), self._checksum)
        else:
            run.tally.unapplied += plan.repairs
        if run.tally.applied and not (run.is_stopped and run.tally.unapplied):
            run.verify(planned)

    def _undo(self, name: str) -> None:
        run = self._run
        reversals, lasting = reversal(run.journal.of_run(name))
        repairs = run.left_to_undo(reversals)
        closing = diff.tally(repairs, run.tally.refusals, "Nothing to undo.")
        self._present("", repairs, run.tally.refusals, *lasting, closing)
        if repairs and self._may_apply(repairs):
            run.apply(repairs)
        else:
            run.tally.unapplied += repairs

    def _may_apply(self, repairs: Sequence[Repair]) -> bool:
        options = self._options
        try:
            return options.apply and (options.yes or typer.confirm(f"Apply {count(len(repairs), 'repair')}?", err=True))
        except typer.Abort:  # Ctrl-C or Ctrl-D
            typer.echo(err=True)
            return False

    def _present(self, heading: str, repairs: Sequence[Repair], refusals: Sequence[Refusal], *closing: str) -> None:
        screen = new_screen()
        screen.prose(heading, style="bold")
        diff.draw_plan(repairs, refusals, screen)
        for sentence in closing:
            screen.prose(sentence, style="bold")
        show(screen)

    def _tell(self, outcome: Applied) -> None:
        need, screen = outcome.repair.need, new_screen()
        mark = _mark(outcome)
        screen.prose(f"{need.kind}  {diff.title(need)}", len(mark.text), lead=[mark])
        screen.prose(outcome.message, diff.INDENT)
        screen.remedy(outcome.remedy, diff.INDENT)
        show(screen)
        message = f"{diff.title(need)}: {outcome.result}. {outcome.message}".strip()
        fields = {"run": self._holder.run, "kind": need.kind, "resource": need.subject, "result": outcome.result}
        log.event("repair.finished", message, quiet=True, **fields)

    def _say(self, sentence: str, *commands: str) -> None:
        screen = new_screen()
        screen.prose(sentence)
        for each in commands:
            screen.command(each, 2)
        show(screen)

    def _conclude(self) -> int:
        tally, options = self._run.tally, self._options
        counts = {"applied": len(tally.applied), "refused": len(tally.refusals), "failed": len(tally.failed)}
        summary = ", ".join(f"{number:,} {word}" for word, number in counts.items())
        if tally.applied or tally.failed or self._run.changes:
            self._say(f"Run {self._holder.run}: {summary}.")
            self._say(f"Journal: {self._run.store.location}/{FINISHED}")
        if tally.unapplied and not options.emit:
            self._say(f"{count(len(tally.unapplied), 'repair')} not applied: {self._why_not()}")
        elif not tally.has_planned:
            self._say("The run stopped before it looked for more to repair. Run it again to go on.")
        severity = "WARNING" if tally.exit_code else "INFO"
        log.event(
            "provision.finished",
            summary,
            severity=severity,
            quiet=True,
            run=self._holder.run,
            exit_code=tally.exit_code,
            unapplied=len(tally.unapplied),
            **counts,
        )
        return tally.exit_code

    def _why_not(self) -> str:
        if not self._options.apply:
            return "add --apply to make the changes."
        if self._run.is_stopped:
            return "the run stopped early. Run it again to go on."
        if self._run.is_at_limit:
            return f"--max-changes is {self._run.max_changes}. Run it again, or raise the limit."
        return "not confirmed."


def _as_left(entry: Entry) -> Repair:
    why = f"Run {entry.run} began to recreate it, so it may be missing now. {entry.message}"
    return structs.replace(entry.repair, why=why)


def _mark(outcome: Applied) -> Styled:
    if outcome.is_blind:
        return UNVERIFIED if outcome.wrote else UNSEEN
    return {Result.APPLIED: DONE, Result.FAILED: FAILED}.get(outcome.result, REFUSED)
