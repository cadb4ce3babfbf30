"""What --emit prints, as far as that can be judged without Terraform or gcloud."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support import repairs
from tests.support.emitted import HOSTILE, emitted, every_repair, hostile_text

LANGUAGES = pytest.mark.parametrize("language", ["terraform", "gcloud"])
HERE = ("--region", "us-central1")


@every_repair
def test_each_repair_is_printed_and_nothing_is_written(cli, estate, sandbox, breakage):
    options = (*breakage(estate), *HERE)
    assert '\nresource "google_' in emitted(cli, "terraform", *options)
    subprocess.run(["bash", "-n"], input=emitted(cli, "gcloud", *options), text=True, check=True)
    assert not sandbox.writes


@LANGUAGES
def test_a_refusal_is_only_comments(cli, estate, language):
    estate.endpoint.undeploy()
    result = cli.plan("--emit", language, *HERE)
    assert (result.code, "REFUSED app-prod/fraud" in result.out) == (4, True)
    assert all(line.startswith("#") for line in result.out.splitlines())


def test_a_zone_that_two_repairs_share_is_made_and_bound_once(cli, estate):
    options = (*repairs.two_networks(estate), *HERE)
    script, module = (emitted(cli, language, *options) for language in ("gcloud", "terraform"))
    verbs = ("managed-zones create", "transaction execute", "managed-zones update")
    assert [verb for line in script.splitlines() for verb in verbs if verb in line] == [*verbs] * 2
    assert (module.count('resource "google_dns_managed_zone"'), module.count("network_url")) == (2, 4)


def test_cloud_text_stays_text_in_hcl(cli, estate):
    module = emitted(cli, "terraform", *hostile_text(estate), *HERE)
    (literal,) = (line.partition("= ")[2] for line in module.splitlines() if line.startswith("  description"))
    assert module.replace("\n", "").isprintable()
    assert not any(opener in module for opener in ("${", "%{"))
    assert json.loads(literal.replace("\\U0000", "\\u")) == HOSTILE


def test_cloud_text_stays_text_in_the_shell(cli, estate):
    script = emitted(cli, "gcloud", *hostile_text(estate), *HERE)
    (create,) = (line for line in script.splitlines() if "forwarding-rules create" in line)
    shown = subprocess.run(["bash", "-c", 'gcloud() { printf %s "${!#}"; }; ' + create], capture_output=True)
    assert script.replace("\n", "").isprintable()
    assert (shown.stdout.decode(), Path("hacked").exists()) == (f"--description={HOSTILE}", False)


def test_terraform_leaves_out_a_change_that_it_cannot_make_at_once(cli, estate):
    estate.api_zone.remove()
    zone = estate.host.zone("regional", repairs.REGIONAL, estate.network).point_at("10.0.0.77")
    zone.record(repairs.REGIONAL, "AAAA", "fd20::1")
    module = emitted(cli, "terraform", "--repoint", *HERE)
    assert "LEFT OUT: the change to zone net-host/regional" in module
    assert 'managed_zone = "regional"' not in module
