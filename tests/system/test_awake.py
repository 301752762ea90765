import asyncio

from wakepy import modecount

from sweepspace_tui.core.background import cancel_all
from sweepspace_tui.system.awake import can_keep_awake, keep_awake
from tests.support.projects import eventually


async def test_the_machine_is_kept_awake_until_cancelled(monkeypatch):
    monkeypatch.setenv("WAKEPY_FAKE_SUCCESS", "yes")
    assert await can_keep_awake()
    assert modecount() == 0
    holding = asyncio.create_task(keep_awake())
    await eventually(modecount)
    assert not holding.done()
    await cancel_all(holding)
    await eventually(lambda: not modecount())
