import json
from urllib.parse import parse_qs, unquote
from xml.etree import ElementTree

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewatch.app.rules import templates
from platewatch.app.rules.templates import escape_for, media_type_of, render

LABELS = st.text("aЯ湘 .&=?#/%+\"'\\<>{}$\n", min_size=1) | st.just("{text}")


def body(template, label):
    return render(template, {"labels": label, "text": "X"}, escape_for(media_type_of(template)))


@given(LABELS)
def test_a_value_stays_one_value_in_any_body(label):
    assert json.loads(body('{"a": {"who": "{labels}"}}', label)) == {"a": {"who": label}}
    assert parse_qs(body("who={labels}&b=1", label)) == {"who": [label], "b": ["1"]}
    assert ElementTree.fromstring(body("<a>{labels}</a>", label)).text == label
    assert body("{labels} is here", label) == f"{label} is here"


@given(LABELS)
def test_a_value_stays_in_its_place_in_a_url_a_header_and_a_topic(label):
    url = httpx.URL(render("http://h/a/{labels}/b?c={labels}", {"labels": label}, templates.in_url))
    path = url.raw_path.decode().partition("?")[0]
    assert [unquote(part) for part in path.split("/")] == ["", "a", label, "b"]
    assert dict(url.params) == {"c": label}
    header = templates.in_header(label)
    assert (header.isascii(), header.isprintable(), unquote(header)) == (True, True, label)
    assert not set(templates.in_topic(label)) & set("/+#$\n")


def test_json_takes_numbers_bare_and_text_only_in_quotes():
    templates.check_body('{"sure": {confidence}, "plate": "{text}"}', templates.JSON)
    with pytest.raises(ValueError, match="put quotes around"):
        templates.check_body('{"plate": {text}}', templates.JSON)
