import numpy as np
import pytest

from pipeline.alphabet import ALPHABET
from pipeline.neural.ctc import readings_of


def texts(*steps, whole=1.0):
    rows = np.array([[step.get(c, 0) for c in ALPHABET] for step in steps], float)
    readings = readings_of(np.column_stack([rows, 1 - rows.sum(axis=1)]), whole)
    return {
        "".join(ALPHABET[i] for i in r.characters.argmax(axis=1)): r.likelihood for r in readings
    }


def test_a_run_is_one_character_and_a_blank_parts_a_double():
    assert texts({"A": 1}, {"A": 1}, {}, {"A": 1}, {"B": 1}) == {"AAB": 1}


def test_a_faint_mark_gives_a_reading_with_it_and_one_without():
    assert texts({"A": 1}, {}, {"1": 0.3}, whole=0.5) == pytest.approx({"A": 0.35, "A1": 0.15})


def test_a_doubtful_character_over_two_steps_is_not_read_as_two():
    assert set(texts({"B": 0.6, "8": 0.4}, {"B": 0.45, "8": 0.55})) == {"B"}


def test_blanks_alone_give_no_reading():
    assert texts({}, {}) == {}
