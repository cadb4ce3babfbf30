"""Runs the printed script against the sandbox with the real gcloud.

Set TEST_GCLOUD to a `gcloud`, and run pytest under `unshare -n`, with `lo` up.
"""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support import repairs
from tests.support.emitted import assert_repaired, emitted, every_repair, is_isolated, kept

GCLOUD = os.environ.get("TEST_GCLOUD")
pytestmark = pytest.mark.skipif(not (GCLOUD and is_isolated()), reason="needs TEST_GCLOUD, and no network but loopback")


def run(cli, script):
    environment = os.environ | {
        "PATH": f"{Path(GCLOUD).parent}{os.pathsep}{os.environ['PATH']}",
        "CLOUDSDK_CONFIG": str(Path("gcloud").absolute()),
        "CLOUDSDK_AUTH_DISABLE_CREDENTIALS": "true",
        "CLOUDSDK_CORE_CHECK_GCE_METADATA": "false",
        "CLOUDSDK_METRICS_ENVIRONMENT": "test",  # or it would ask a metadata server where it runs
        "CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK": "true",
        "CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE": cli.api.format(service="compute") + "/compute/v1/",
        "CLOUDSDK_API_ENDPOINT_OVERRIDES_DNS": cli.api.format(service="dns") + "/dns/v1/",
        "CLOUDSDK_API_ENDPOINT_OVERRIDES_AIPLATFORM": cli.api.format(service="us-central1-aiplatform") + "/",
    }
    Path("repair.sh").write_text(script)
    return subprocess.run(
        ["bash", "repair.sh"], env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )


@every_repair
def test_running_it_repairs_the_estate(cli, estate, breakage):
    options = breakage(estate)
    rule = breakage is not repairs.unconnected_client and kept(estate.rule)
    done = run(cli, emitted(cli, "gcloud", *options))
    assert done.returncode == 0, done.stderr
    assert_repaired(cli, estate, breakage, options, rule)
    assert not Path("hacked").exists()


@pytest.mark.parametrize(
    ("change", "what"),
    [
        (lambda estate: estate.rule.body.update(id="77"), "the rule"),
        (lambda estate: estate.rule.body.update(pscConnectionStatus="ACCEPTED"), "the rule"),
        (lambda estate: estate.endpoint.redeploy(), "the attachment"),
    ],
)
def test_it_deletes_nothing_once_things_have_changed(cli, estate, sandbox, change, what):
    script = emitted(cli, "gcloud", *repairs.closed_rule(estate))
    change(estate)
    assert f"Stopped: {what} should be" in run(cli, script).stderr
    assert not sandbox.writes


def test_it_spares_a_record_that_has_changed(cli, estate, sandbox):
    script = emitted(cli, "gcloud", *repairs.partial_record(estate))
    estate.vip_record["rrdatas"] = ["10.0.0.5"]
    assert run(cli, script).returncode == 1
    assert not sandbox.writes
