from pathlib import Path

import pytest
import yaml

import policies
from auditor.policy_file import BUNDLED
from scripts.schemas import FOLDER, SHAPES, schema_text
from tests.auditor.reports.consumers import own_schema


@pytest.mark.parametrize("name", SHAPES)
def test_the_published_schemas_are_current(name):
    assert (FOLDER / name).read_text("utf-8") == schema_text(SHAPES[name]), "run python scripts/schemas.py"


@pytest.mark.parametrize("name", BUNDLED)
def test_the_policy_schema_takes_a_bundled_policy_but_no_unknown_key(name):
    policy = yaml.safe_load(Path(policies.__file__).with_name(f"{name}.yaml").read_bytes())

    own_schema("policy").validate(policy)
    assert not own_schema("policy").is_valid(policy | {"waiver": []})
