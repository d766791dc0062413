import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pipeline.tracking.spans import SpanIndex

TIMES = st.integers(0, 12)


@given(st.lists(st.tuples(TIMES, TIMES), max_size=12), TIMES, TIMES)
def test_it_finds_what_a_look_at_every_span_would(spans, starts_by, ends_from):
    found = SpanIndex(*np.reshape(spans, (-1, 2)).T).reaching(starts_by, ends_from)
    assert found == [index for index, (start, end) in enumerate(spans) if start <= starts_by and end >= ends_from]
