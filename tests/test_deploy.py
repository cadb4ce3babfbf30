"""The scheduled jobs' own command lines run, and log the fields that their alerts read."""

import json
import re
import shlex
from pathlib import Path

import pytest
import yaml

from tests.support import repairs

DEPLOY = Path(__file__).parents[1] / "deploy"
BUCKET = "security-jobs-privatepath"


@pytest.fixture
def job(cli, estate, monkeypatch):
    """Runs a command in a job's environment, and returns its last log entry."""
    estate.cloud.buckets[BUCKET] = {}
    repairs.closed_rule(estate)
    monkeypatch.setenv("PRIVATEPATH_API_ENDPOINT", cli.api)

    def run(arguments, environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        return [json.loads(line) for line in cli.run(*arguments).err.splitlines()][-1]

    return run


def test_the_cron_job_stores_its_reports(job, estate):
    *_, cron_job = yaml.safe_load_all((DEPLOY / "kubernetes/cronjob.yaml").read_text())
    [container] = cron_job["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"]
    last = job(container["args"], {each["name"]: each["value"] for each in container["env"]})
    assert (last["event"], last["outcome"]) == ("audit.finished", "fail")
    assert set(estate.cloud.buckets[BUCKET]) == {"reports/1000/report.json", "reports/1000/report.html"}


def test_the_workflow_leaves_what_its_later_steps_read(job):
    steps = yaml.safe_load((DEPLOY / "github/audit.yml").read_text())["jobs"]["audit"]["steps"]
    [step] = (step for step in steps if step.get("name") == "Audit")
    line = step["run"].replace("\\\n", " ").replace("$ORGANIZATION", "1000").partition("2>&1")[0]
    last = job(shlex.split(line)[1:], step["env"])
    assert (last["event"], last["gaps"], last["outcome"]) == ("audit.finished", 0, "fail")
    assert "psc.status" in Path(steps[-1]["with"]["sarif_file"]).read_text()
    assert "CLOSED" in Path("report.md").read_text()


def test_the_alerts_filter_on_events_and_fields_that_are_logged(job):
    scope, state = ["--organization", "1000"], ["--state", f"gs://{BUCKET}/state"]
    runs = (["audit", *scope], ["provision", *scope, "--apply", "--yes", *state], ["audit"])
    entries = [job(arguments, {"PRIVATEPATH_LOG_FORMAT": "json"}) for arguments in runs]
    alerts = (DEPLOY / "terraform/alerts.tf").read_text().replace('\\"', '"')
    assert set(re.findall(r'jsonPayload\.event="([\w.]+)"', alerts)) == {entry["event"] for entry in entries}
    assert set(re.findall(r"jsonPayload\.(\w+)", alerts)) <= {field for entry in entries for field in entry}
