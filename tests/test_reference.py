"""The API reference is current, and explains every public argument."""

import pytest

from scripts.reference import PAGE, Reference


@pytest.fixture(scope="module")
def reference():
    return Reference()


def test_the_page_is_current_and_nothing_public_is_unexplained(reference):
    assert reference.gaps == []
    assert PAGE.read_text(encoding="utf-8") == reference.text, "run python scripts/reference.py"
    assert "- `dtype`: " in reference.text and "## `tatemae.train.kit`" in reference.text
