from random import Random

import cv2
import pytest
from PIL import ImageFont

from platewatch.models.training.synthesis.glyphs import fonts
from platewatch.models.training.synthesis.typefaces import TypeCase, load_typefaces


@pytest.fixture
def font_folder(tmp_path):
    (tmp_path / "plain.ttf").write_bytes(ImageFont.load_default(20).font_bytes)
    return tmp_path


def test_a_font_is_narrow_by_its_shape(font_folder, monkeypatch):
    (font,) = load_typefaces([font_folder])
    assert font.family == "any"
    monkeypatch.setattr(fonts, "NARROW_WIDTH", font.usual_width / fonts.GLYPH_HEIGHT + 0.01)
    assert [font.family for font in load_typefaces([font_folder])] == ["narrow"]


def test_a_few_plates_get_an_odd_font_where_there_are_fonts(font_folder):
    with_fonts, without = TypeCase(load_typefaces([font_folder])), TypeCase()
    rng = Random(0)
    assert 20 < sum(with_fonts.odd_font(rng) is not None for _ in range(200)) < 60
    assert not any(without.odd_font(rng) for _ in range(200))


def test_a_pack_gives_back_the_glyphs_of_its_fonts(font_folder, tmp_path_factory):
    (font,), folder = load_typefaces([font_folder]), tmp_path_factory.mktemp("pack")
    fonts.pack([font], folder / fonts.PACK_NAME)
    (unpacked,) = load_typefaces([folder])
    assert (unpacked.family, unpacked.glyphs.keys()) == (font.family, font.glyphs.keys())
    assert all(cv2.absdiff(unpacked.glyphs[c], font.glyphs[c]).max() < 64 for c in font.glyphs)
