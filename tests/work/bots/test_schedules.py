"""When a schedule comes round, and how routines.yaml is read and changed."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from sweepspace_tui.work.bots.routines import files, routine
from sweepspace_tui.work.bots.routines.routine import Routine, checked_cron, next_time

BERLIN = ZoneInfo("Europe/Berlin")
CLEAN = "- bot: ci-doctor\n  job: Look.\n  cron: 0 9 * * mon\n"


@pytest.mark.parametrize(
    ("cron", "start", "times"),
    [
        ("30 2 * * *", "2027-03-27 12:00", ["28 03:00+0200", "29 02:30+0200"]),
        ("30 2 * * *", "2027-10-30 12:00", ["31 02:30+0200", "01 02:30+0100"]),
        ("0 * * * *", "2027-10-31 01:30", ["31 02:00+0200", "31 02:00+0100", "31 03:00+0100"]),
        ("30 2 * * *", "2027-10-31 02:10+01:00", ["01 02:30+0100"]),
    ],
)
def test_daylight_saving_neither_skips_nor_repeats_a_run(monkeypatch, cron, start, times):
    monkeypatch.setattr(routine, "get_localzone", lambda: BERLIN)
    began = datetime.fromisoformat(start)
    moment = began.replace(tzinfo=began.tzinfo or BERLIN).timestamp()
    for expected in times:
        moment = next_time(cron, moment)
        assert f"{datetime.fromtimestamp(moment, BERLIN):%d %H:%M%z}" == expected


@pytest.mark.parametrize("cron", ["", "daily", "* * * * * *", "61 * * * *", "0 0 31 2 *"])
def test_a_wrong_schedule_is_refused(cron):
    with pytest.raises(ValueError, match="five fields"):
        checked_cron(cron)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n# Mine\n- Bot: CI Doctor\n\n  JOB: ' Look. '\n  Cron: 0  9 * * MON",
        "bot: ci-doctor\njob: Look.\ncron: '0 9 * * mon'\n",
    ],
)
def test_a_file_is_read_and_changed_as_people_save_it(tmp_path, text):
    (path := tmp_path / "routines.yaml").write_bytes(text.encode())
    first = Routine(bot="ci-doctor", job="Look.", cron="0 9 * * mon")
    second = Routine(bot="ann", job="One: two\n# three", cron="*/5 * * * *")
    assert files.read(path).routines == (first,)
    files.change(files.read(path), None, second)
    assert files.read(path).routines == (first, second)
    assert ("# Mine" in text) == (b"# Mine" in path.read_bytes())
    files.change(files.read(path), first, None)
    assert files.read(path).routines == (second,)


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("0 9 * * mon", "0 25 * * *", 3, "Bad hour"),
        ("0 9 * * mon", "*/5 * * * *", 3, "Put quotes"),
        ("cron:", "corn:", 3, "Did you mean `cron`"),
        ("cron: 0 9 * * mon", "when: pushes", 3, "base-moves"),
        ("  cron: 0 9 * * mon\n", "", 1, "either `cron` or `when`"),
    ],
)
def test_a_slip_is_named_with_its_line(tmp_path, old, new, line, cause):
    (path := tmp_path / "routines.yaml").write_text(CLEAN.replace(old, new))
    problem = files.read(path).problem
    assert (problem.line, cause in problem.cause) == (line, True), problem
