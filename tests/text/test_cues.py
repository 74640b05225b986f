from hypothesis import given, settings
from hypothesis import strategies as st

from cueword.text.cues import cue_labels
from cueword.text.ragged import Ragged

ROWS = st.lists(st.lists(st.integers(1, 6) | st.integers(1, 2**31 - 1), max_size=8), max_size=8)


@settings(derandomize=True, deadline=None)
@given(ROWS)
def test_a_cue_is_the_rarest_token_still_to_come(responses):
    expected = [[max([*response, 0][step:]) for step in range(len(response) + 1)] for response in responses]
    assert cue_labels(Ragged.from_lists(responses)).to_arrow().to_pylist() == expected
