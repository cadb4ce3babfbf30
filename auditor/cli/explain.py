import re
from typing import Annotated

import typer

from auditor.cli.options import ConnectionOptions, InputOptions, PolicyOption, ScopeOptions, checked
from auditor.resources.names import endpoint_name, host_name

TARGET = "A host name, such as us-central1-aiplatform.googleapis.com, or an endpoint's resource name."


def explain(
    target: Annotated[str, typer.Argument(metavar="HOST|ENDPOINT", help=TARGET)],
    scope: ScopeOptions,
    inputs: InputOptions,
    connection: ConnectionOptions,
    policy: PolicyOption = "default",
) -> None:
    """Trace one host name or endpoint from each client, hop by hop.

    An endpoint needs no scope. Exits 0 when every hop passes, 1 when one fails, and 3 when it could not see.
    """
    from auditor.cli.output import new_screen, show
    from auditor.cli.session import Session
    from auditor.judging import explanation
    from auditor.judging.check import needs_of
    from auditor.judging.registry import select_checks
    from auditor.reports import trace
    from auditor.sources.gather import gather

    is_endpoint = "projects/" in target
    without_method = re.sub(r":[a-zA-Z]+$", "", target)  # as in a pasted URL that ends in :predict
    [name] = checked("explain", endpoint_name if is_endpoint else host_name, [without_method])
    if is_endpoint and not scope.has_root and not inputs.is_given:
        scope.endpoint = name
    session = Session(connection)
    rules = session.policy(policy)
    checks = select_checks(rules)
    with session.source(scope, inputs) as source:
        explained = gather(source, rules, needs_of(checks), lambda estate: explanation.explain(estate, checks, name))
    screen = new_screen()
    trace.draw(explained, screen)
    show(screen)
    raise typer.Exit(explained.outcome.exit_code)
