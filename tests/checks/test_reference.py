import re
from pathlib import Path

import msgspec
import pytest

from auditor.policy import Policy
from scripts.check_reference import PAGE, reference

POLICY_PAGE = PAGE.with_name("policy.md").read_text()


def test_the_check_reference_is_current():
    assert PAGE.read_text() == reference(), "run scripts/check_reference.py"


def test_the_policy_reference_names_every_key():
    keys = {key for each in msgspec.json.schema(Policy)["$defs"].values() for key in each.get("properties", ())}
    assert {key for key in keys if not re.search(rf"[`.]{key}`|## {key}\n|^{key}:", POLICY_PAGE, re.MULTILINE)} == set()


@pytest.mark.parametrize("example", re.findall(r"```yaml\n(.*?)```", POLICY_PAGE, re.DOTALL), ids=lambda text: text[:6])
def test_its_examples_are_accepted(cli, example):
    Path("example.yaml").write_text(example)
    assert cli.audit("--region", "us-central1", "--policy", "example.yaml").findings("psc.status")
