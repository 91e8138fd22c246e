import pytest

from platewatch.app.settings.load import load_settings
from tests.app.settings.reference import HEADING, PAGE, reference
from tests.support.docs import code_blocks


def test_the_manual_describes_every_setting():
    written = PAGE.read_text("utf-8").partition(HEADING)[2]
    assert written == reference(), "run: python -m tests.app.settings.reference"
    assert "| None |" not in written


@pytest.mark.parametrize("page", ["settings.md", "integrations.md"])
def test_the_manuals_examples_load(tmp_path, page):
    for example in code_blocks(page, "toml"):
        (tmp_path / "example.toml").write_text(example, "utf-8")
        assert load_settings(tmp_path / "example.toml").model_fields_set
