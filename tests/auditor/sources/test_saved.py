"""Snapshots as files."""

import json
import stat
from pathlib import Path

import pytest

SAVED = Path("saved.json")


@pytest.fixture
def live(cli, estate):
    estate.vip_route.remove()
    estate.cloud.lacking.add("accesscontextmanager.policies.list")
    result = cli.audit("--region", "us-central1", "--save-snapshot", SAVED)
    cli.scope = ()
    return result


def test_a_snapshot_gives_the_same_report_without_a_call(cli, sandbox, live):
    requests = sandbox.requests
    again = cli.audit("--snapshot", SAVED)
    assert (again.code, again.findings(), again.gaps) == (1, live.findings(), live.gaps)
    assert again.report["run"]["snapshot_sha256"] == live.report["run"]["snapshot_sha256"]
    assert sandbox.requests == requests


def test_it_is_private_even_where_it_replaces_a_public_file(cli, live):
    Path("copy.json").touch(0o644)
    cli.audit("--snapshot", SAVED, "--save-snapshot", "copy.json")
    assert {stat.S_IMODE(path.stat().st_mode) for path in (SAVED, Path("copy.json"))} == {0o600}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_it_survives_being_saved_on_windows(cli, live, encoding):
    SAVED.write_text(json.dumps(json.loads(SAVED.read_text()), indent=2), encoding, newline="\r\n")
    assert cli.audit("--snapshot", SAVED).findings() == live.findings()


def test_what_it_does_not_hold_is_a_gap(cli):
    cli.audit("--check", "psc.status", "--save-snapshot", SAVED)
    cli.scope = ()
    result = cli.audit("--snapshot", SAVED)
    assert (result.code, {gap["reason"] for gap in result.gaps}) == (3, {"not-in-input"})


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:-200], "truncated"),
        (lambda text: "", "truncated"),
        (lambda text: '{"schema_version": 2}', "needs a newer privatepath"),
        (lambda text: '{"schema_version": 1}', "missing required field"),
        (lambda text: '{"schema_version": 1, "x": ' + "[" * 500_000, "nested too deeply"),
    ],
)
@pytest.mark.parametrize("option", ["--snapshot", "--baseline"])
def test_a_spoilt_file_is_one_message(cli, live, option, spoil, cause):
    Path("bad.json").write_text(spoil(SAVED.read_text() if option == "--snapshot" else live.out))
    result = cli.audit("--snapshot", SAVED, option, "bad.json")
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert result.err.startswith("Error: bad.json: ")
    assert cause in result.err
