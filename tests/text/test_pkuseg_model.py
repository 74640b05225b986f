import os

import pytest

from cueword.core.errors import CuewordError
from cueword.text import pkuseg_model
from cueword.text.pkuseg_model import WHEEL, original_model


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(pkuseg_model, "user_cache_path", lambda _: tmp_path)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.delenv("PIP_FIND_LINKS", raising=False)
    return tmp_path


def test_a_failed_download_says_what_to_fetch_and_where_to_put_it(cache):
    with pytest.raises(CuewordError, match="No matching distribution") as refusal:
        original_model()
    assert "pip download" in str(refusal.value) and f"put {WHEEL} in {cache}" in str(refusal.value)
    assert not list(cache.glob("pkuseg-*"))


def test_another_file_under_the_wheels_name_is_never_opened(cache):
    (cache / WHEEL).write_bytes(b"half a download")
    with pytest.raises(CuewordError, match="sha256 differs"):
        original_model()
