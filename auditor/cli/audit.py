from typing import Annotated

import typer

from auditor.cli import log
from auditor.cli.checks import OnlyChecks, SkipChecks
from auditor.cli.options import ConnectionOptions, InputOptions, Many, PolicyOption, ScopeOptions, option
from auditor.reports import Format
from auditor.verdict import Severity, Status

Formats = list[Format] | None


def audit(
    scope: ScopeOptions,
    inputs: InputOptions,
    connection: ConnectionOptions,
    policy: PolicyOption = "default",
    formats: Annotated[
        Formats,
        option("--format", "NAME", f"{', '.join(Format)}. Default: by --output's ending.", case_sensitive=False),
    ] = None,
    outputs: Annotated[Many, option("--output", "FILE", "Where each --format goes, in order; - is stdout.")] = None,
    fail_on: Annotated[
        Severity, option("--fail-on", None, "The least severity that fails the run.", case_sensitive=False)
    ] = Severity.MEDIUM,
    only: OnlyChecks = None,
    skip: SkipChecks = None,
    save_snapshot: Annotated[str | None, option("--save-snapshot", "FILE", "Save all that was read.")] = None,
    baseline: Annotated[str | None, option("--baseline", "REPORT", "Fail only on what this JSON report lacks.")] = None,
) -> None:
    """Check each hop of the private path to Vertex AI. Changes nothing.

    Exits 0 when all is seen and well, 1 on failures, 2 on bad usage, and 3 when it could not see enough.
    """
    from auditor.cli.deliveries import Deliveries
    from auditor.cli.session import Session
    from auditor.files import require_apart
    from auditor.judging import report as reporting
    from auditor.judging.baseline import compared, load_baseline
    from auditor.judging.check import needs_of
    from auditor.judging.registry import select_checks
    from auditor.reports.summary import headline
    from auditor.sources.gather import gather
    from auditor.sources.saved import encode_snapshot

    session = Session(connection)
    deliveries = Deliveries(formats or [], outputs or [], session.files)
    given = [policy, inputs.terraform, *(inputs.assets or ()), *(inputs.service_yaml or ())]
    require_apart(outputs or (), [*given, inputs.snapshot, save_snapshot])
    require_apart([save_snapshot], [*given, baseline])
    rules = session.policy(policy)
    checks = select_checks(rules, only or (), skip or ())
    earlier = load_baseline(baseline, session.files) if baseline else None
    if save_snapshot:
        session.files.require_writable(save_snapshot)
    with session.source(scope, inputs) as source:
        report = gather(source, rules, needs_of(checks), lambda estate: reporting.audit(estate, checks, fail_on))
    report = compared(report, earlier) if earlier else report
    try:
        deliveries.deliver(report)
    finally:
        if save_snapshot:
            session.files.write(save_snapshot, encode_snapshot(source.snapshot), private=True)
    log.event(
        "audit.finished",
        f"Audit of {report.run.scope}: {report.outcome} ({headline(report)})",
        severity="WARNING" if report.outcome.exit_code else "INFO",
        quiet=deliveries.uses_stdout,
        outcome=report.outcome,
        exit_code=report.outcome.exit_code,
        failures=len(report.counting(Status.FAIL)),
        unknowns=len(report.counting(Status.UNKNOWN)),
        gaps=len(report.coverage.gaps),
    )
    raise typer.Exit(report.outcome.exit_code)
