from sweepspace_tui.sessions.headless.transcript import (
    EntryKind,
    EntryState,
    Transcript,
    stored_entries,
)


async def test_tool_calls_are_shown_whole_and_stored_without_keys(database, events):
    run_id = await database.execute(
        "INSERT INTO runs (who, brain, started_at, token_cap) VALUES ('Forge', 'claude', 0, 1)"
    )
    transcript = Transcript(run_id, database, events)
    call = transcript.add(EntryKind.TOOL, "A_TOKEN=dummy4711 make", detail="+PASSWORD=dummy4711")
    transcript.settle(call, EntryState.DONE, "DEBUG=1\nAPI_KEY=dummy4711")
    transcript.add(EntryKind.REPLY, "Write `token = fetch()`.")
    await transcript.save()
    stored = await stored_entries(database, run_id)
    assert "dummy4711" not in str(stored)
    assert stored[0].output == "DEBUG=1\nAPI_KEY=[hidden]"
    assert stored[1] == transcript.entries[1]
    assert "dummy4711" in transcript.entries[0].output
