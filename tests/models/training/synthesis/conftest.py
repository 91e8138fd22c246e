from random import Random

import pytest

from platewatch.models.training.synthesis.glyphs.fonts import SCRIPTS, WORDS
from platewatch.models.training.synthesis.glyphs.strokes import stroke_glyphs
from platewatch.models.training.synthesis.plates import PlateArtist
from platewatch.models.training.synthesis.typefaces import TypeCase, Typeface


@pytest.fixture(scope="session")
def world_artist():
    """With a stand-in font for every script, in which each character is an X."""
    cross, persian = stroke_glyphs("din", Random(0))["X"], "ی۰۱۲۳۴۵۶۷۸۹"
    faces = [
        Typeface(script, dict.fromkeys([*letters, *WORDS.get(script, ()), *persian], cross))
        for script, letters in SCRIPTS.items()
    ]
    return PlateArtist(TypeCase(faces))
