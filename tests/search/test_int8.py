import pytest

from cueword.models.kernels import linear, matmul
from cueword.search.responder import Responder
from cueword.search.settings import SearchSettings
from tests import toys

SIZE = 600


@pytest.mark.skipif(not matmul.weight_peak(int8=True), reason="this torch has no int8 products")
@pytest.mark.parametrize("backbone", ["recurrent", "transformer"])
def test_int8_rounds_the_very_same_numbers_for_a_post_in_any_batch(monkeypatch, backbone):
    """A last bit could make a number round the other way, and so change a response."""
    model = toys.model("cwdsv", SIZE, spread=0.2, backbone=backbone, embedding=20, hidden=64).requires_grad_(False)
    posts, rounded = toys.texts(7, SIZE, 40), set()

    def quantise(rows, peak):
        rounded.update(row.numpy().tobytes() for row in rows.flatten(0, -2))
        return matmul.quantise(rows, peak)

    def scores(posts, precision):
        settings = SearchSettings(beam=3, min_length=4, max_length=5, precision=precision)
        return [best.score for best, *_ in Responder(model, toys.vocabulary(SIZE), settings)(posts)]

    exact = scores(posts, "float32")
    monkeypatch.setattr(linear, "quantise", quantise)
    together, known = scores(posts, "int8"), set(rounded)
    assert [scores([post], "int8")[0] for post in posts] == pytest.approx(together, abs=1e-5)
    assert len(rounded) == len(known) > 0
    assert together == pytest.approx(exact, rel=0.1) and together != pytest.approx(exact, abs=1e-4)
