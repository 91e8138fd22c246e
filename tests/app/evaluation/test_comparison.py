from pathlib import Path

import pytest

from platewatch.app.evaluation.comparison import Change, Comparison


def advice(kept=(20, 10, 15), learnt=(100, 50, 99), drawn=(200, 190, 189)):
    return Comparison(Path("m"), kept[0], Change(*kept), Change(*learnt), Change(*drawn)).advice()


def test_a_model_that_did_better_is_recommended():
    assert advice().endswith("--model-dir m")


@pytest.mark.parametrize(
    ("scores", "reason"),
    [
        ({"kept": (20, 10, 9)}, "did worse"),
        ({"kept": (3, 2, 1)}, "did worse"),
        ({"learnt": (100, 50, 40)}, "did worse"),
        ({"drawn": (200, 190, 170)}, "did worse"),
        ({"kept": (20, 10, 10)}, "no better"),
        ({"kept": (3, 0, 3)}, "Too few"),
        ({"kept": (0, 0, 0)}, "Too few"),
    ],
)
def test_any_other_model_is_not_recommended(scores, reason):
    assert reason in advice(**scores)
    assert "--model-dir" not in advice(**scores)
