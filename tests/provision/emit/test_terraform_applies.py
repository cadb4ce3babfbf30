"""Applies the printed HCL to the sandbox with the real Google provider.

Set TEST_TOFU to a `tofu` or `terraform` that can install hashicorp/google from a local mirror, and run pytest under
`unshare -n`, with `lo` up.
"""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support import repairs
from tests.support.emitted import assert_repaired, emitted, every_repair, is_isolated, kept

TOFU = os.environ.get("TEST_TOFU")
pytestmark = pytest.mark.skipif(not (TOFU and is_isolated()), reason="needs TEST_TOFU, and no network but loopback")


@pytest.fixture
def tofu(cli):
    environment = os.environ | {
        "GOOGLE_OAUTH_ACCESS_TOKEN": "made-up",
        "GOOGLE_COMPUTE_CUSTOM_ENDPOINT": cli.api.format(service="compute") + "/compute/v1/",
        "GOOGLE_DNS_CUSTOM_ENDPOINT": cli.api.format(service="dns") + "/dns/v1/",
    }

    def run(*words, code=0):
        done = subprocess.run([TOFU, *words, "-no-color"], env=environment, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return " ".join(f"{done.stdout} {done.stderr}".split())

    return run


def write(cli, tofu, *options):
    Path("main.tf").write_text(emitted(cli, "terraform", *options))
    Path("provider.tf").write_text('provider "google" {\n  poll_interval = "100ms"\n}\n')
    tofu("init")


def switch_on():
    main = Path("main.tf")
    main.write_text(main.read_text().replace("bind_new_zones = false", "bind_new_zones = true"))


@every_repair
def test_applying_it_repairs_the_estate(cli, estate, tofu, breakage):
    options = breakage(estate)
    rule = breakage is not repairs.unconnected_client and kept(estate.rule)
    write(cli, tofu, *options)
    tofu("fmt", "-check", "-diff")
    assert "Warning" not in tofu("validate")
    if "apply again" in tofu("apply", "-auto-approve").partition("Outputs:")[2]:
        switch_on()
        tofu("apply", "-auto-approve")
    assert_repaired(cli, estate, breakage, options, rule)
    tofu("plan", "-detailed-exitcode")


def test_it_will_not_bind_a_zone_that_is_not_filled(cli, estate, sandbox, tofu):
    write(cli, tofu, *repairs.no_zones(estate))
    switch_on()
    tofu("apply", "-auto-approve", code=1)
    assert not sandbox.writes


@pytest.mark.parametrize("change", [{"creationTimestamp": "2030-01-01T00:00:00Z"}, {"pscConnectionStatus": "ACCEPTED"}])
def test_it_spares_a_rule_that_has_changed(cli, estate, sandbox, tofu, change):
    write(cli, tofu, *repairs.closed_rule(estate))
    estate.rule.body.update(change)
    assert "The rule has changed" in tofu("apply", "-auto-approve", code=1)
    assert not sandbox.writes


def test_it_spares_a_record_that_has_changed(cli, estate, sandbox, tofu):
    write(cli, tofu, *repairs.partial_record(estate))
    estate.vip_record["rrdatas"] = ["10.0.0.5"]
    assert "The record has changed" in tofu("apply", "-auto-approve", code=1)
    assert not sandbox.writes
