"""Other people's checks, in a package that is really built and installed."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cli import Result

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "examples/privatepath-example-check"
MODULE = "privatepath_example_check.py"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    target = tmp_path_factory.mktemp("site")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, "--target", target, EXAMPLE], check=True)
    return target


@pytest.fixture
def audit(cli, site, tmp_path):
    """An audit with the example installed. A module of its name in the test's folder takes its place."""

    def run(*arguments):
        path = os.pathsep.join([os.environ["PYTHONPATH"], str(tmp_path), str(site)])
        process = cli.spawn("audit", "--format", "json", *arguments, env=os.environ | {"PYTHONPATH": path})
        out, err = process.communicate()
        return Result(process.returncode, out, err)

    cli.scope += ("--region", "us-central1")
    return run


def rewrite(old, new):
    source = (EXAMPLE / MODULE).read_text()
    assert old in source
    Path(MODULE).write_text(source.replace(old, new))


def test_its_checks_run_beside_the_built_in_ones(audit, estate):
    result = audit()
    assert (result.code, result.open) == (1, {"example.residency": "fail", "example.mtu": "fail"})
    assert result.finding("example.mtu")["resource"] == estate.network.name
    estate.network["mtu"] = 8896
    assert audit().open == {"example.residency": "fail"}


def test_its_own_kind_is_saved_in_snapshots(audit, cli):
    live = audit("--save-snapshot", "saved.json")
    cli.scope = ()
    assert audit("--snapshot", "saved.json").findings("example.mtu", "fail") == [live.finding("example.mtu")]


def test_a_denied_read_of_its_own_kind_is_a_gap(audit, estate):
    estate.cloud.lacking.add("compute.networks.get")
    result = audit()
    assert result.status("example.mtu") == "unknown"
    assert [(gap["permission"], gap["accept"]) for gap in result.gaps] == [
        ("compute.networks.get", "--skip example.mtu")
    ]


def test_a_check_that_raises_is_unknown_and_names_its_package(audit):
    rewrite("mtu >= 8896", "mtu / 0")
    result = audit("--skip", "example.residency")
    assert (result.code, result.status("example.mtu"), result.status("psc.status")) == (3, "unknown", "pass")
    assert "of package privatepath-example-check, raised ZeroDivisionError" in result.finding("example.mtu")["message"]


@pytest.mark.parametrize(
    ("old", "new"),
    [("auditor.plugin", "missing"), ("example.residency", "psc.status"), ("endpoint: Endpoint", "endpoint")],
)
def test_a_package_that_cannot_be_used_is_named(audit, old, new):
    rewrite(old, new)
    result = audit()
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert "privatepath-example-check" in result.err


def test_the_guide_quotes_the_example():
    example = (EXAMPLE / MODULE).read_text() + (EXAMPLE / "pyproject.toml").read_text()
    quotes = re.findall(r"```(?:python|toml)\n(.*?)```", (ROOT / "docs/writing-a-check.md").read_text(), re.DOTALL)
    assert [quote in example for quote in quotes] == [True] * 3
