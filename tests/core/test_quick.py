import copy
import json

import pytest

from sweepspace_tui.core.quick import NamedTuple, dumps, loads

VALUE = {"a": [1, -2.5, 1e300, float("inf"), None, True], "é\n": {"": "\ud800 😀\x1b"}, 3: (1,)}


def test_json_is_written_and_read_as_by_the_standard_module():
    text = json.dumps(VALUE)
    assert dumps(VALUE) == text
    for data in (text.encode(), f"\ufeff {text}\r\n".encode(), text.encode("utf-16")):
        assert loads(data) == json.loads(text)
    with pytest.raises(TypeError):
        dumps({1})


@pytest.mark.parametrize("data", [b"", b"{", b"[1,]", b'"\x01"', b"1 2", b"\xff", b"1\x0c"])
def test_what_is_not_json_is_refused(data):
    with pytest.raises(ValueError):
        loads(data)


class Point(NamedTuple):
    x: int
    y: int = 0


def test_a_named_tuple_takes_only_its_own_fields():
    point = Point(1)._replace(y=2)
    assert (point.x, point.y) == point == copy.deepcopy(point) == Point(y=2, x=1)
    assert point._asdict() == {"x": 1, "y": 2}
    for values, named in (((), {}), ((1, 2, 3), {}), ((1,), {"z": 1})):
        with pytest.raises(TypeError):
            Point(*values, **named)
