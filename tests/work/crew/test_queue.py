from sweepspace_tui.store.settings import SettingsFile
from sweepspace_tui.work.crew.board import Board
from sweepspace_tui.work.crew.queue import Queue


async def test_places_go_by_the_boards_order_and_follow_the_setting(database, events, tmp_path):
    board, settings = Board(database, events), SettingsFile(tmp_path / "settings.yaml", events)
    settings.path.write_text("crew: {at_once: 1}")
    await settings.reload()
    queue = Queue(board, settings, events)
    turns = [queue.join((await board.add("Tax", "")).id) for _ in range(4)]

    def admitted():
        return [number for number, turn in enumerate(turns, 1) if turn.is_set()]

    assert admitted() == [1]
    await board.put_beside(4, 2, after=False)
    queue.leave(2)
    queue.leave(1)
    assert admitted() == [1, 4]
    assert board.get(3).live.queued
    settings.path.write_text("crew: {at_once: 10}")
    await settings.reload()
    assert admitted() == [1, 3, 4]
    assert not board.get(3).live.queued
