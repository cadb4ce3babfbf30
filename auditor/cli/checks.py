from typing import Annotated

import typer

from auditor.cli.options import Many, option


def check_ids(incomplete: str) -> list[str]:
    """For the shell to complete."""
    from auditor.judging.registry import installed_checks

    return [id for id in installed_checks() if id.startswith(incomplete)]


OnlyChecks = Annotated[Many, option("--check", "GLOB", "Run only these checks. Repeatable.", autocompletion=check_ids)]
SkipChecks = Annotated[Many, option("--skip", "GLOB", "Leave out these checks. Repeatable.", autocompletion=check_ids)]


def checks(
    pattern: Annotated[
        str | None, typer.Argument(metavar="ID", help="A check, or a glob.", autocompletion=check_ids)
    ] = None,
) -> None:
    """List the installed checks, or describe some."""
    from auditor.cli.output import new_screen, show
    from auditor.judging.registry import installed_checks, require_known
    from auditor.policy import matches
    from auditor.reports.screen import Styled

    require_known(filter(None, [pattern]), "checks")
    screen = new_screen()
    for check in (each for each in installed_checks().values() if matches(each.id, (pattern or "*",))):
        state = f"{check.severity}{'' if check.enabled else ', off by default'}"
        screen.line(Styled(check.id, "bold"), Styled(f"  {state}", "dim"))
        for paragraph in check.description.split("\n\n") if pattern else [check.title]:
            screen.prose(" ".join(paragraph.split()), 4)
        if pattern:
            screen.prose(f"Needs: {', '.join(sorted({kind.permission for kind in check.needs}))}", 4, "dim")
            screen.prose(f"From package {check.package}.", 4, "dim")
    show(screen)
