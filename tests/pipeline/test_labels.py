import pytest

from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.labels import read_labelled_images

LINE = '{"image": "images\\\\a.jpg", "plates": [{"box": [1, 2, 30, 10], "text": "ab-12"}]}'


def test_labels_saved_on_windows_are_read(tmp_path):
    (tmp_path / "labels.jsonl").write_bytes(f"\ufeff{LINE}\r\n\r\n".encode())
    (image,) = read_labelled_images(tmp_path)
    assert (image.path, image.plates[0].text) == (tmp_path / "images" / "a.jpg", "AB12")


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("{", "Invalid JSON"),
        ('{"image": "a"}', "plates"),
        (LINE.replace(", 10]", "]"), "box"),
        (LINE.replace("30", "0"), "box"),
    ],
)
def test_a_bad_line_is_named_with_its_cause(tmp_path, bad, cause):
    (tmp_path / "labels.jsonl").write_text(f"{LINE}\n\n{bad}")
    with pytest.raises(PlatewatchError, match=f"line 3.*{cause}"):
        read_labelled_images(tmp_path)


def test_a_folder_without_labels_says_what_is_missing(tmp_path):
    with pytest.raises(PlatewatchError, match=r"labels\.jsonl"):
        read_labelled_images(tmp_path)
