"""What a run that continues others knows of the calls and words that were cut off."""

from sweepspace_tui.sessions.headless.history import History


async def stored_run(database, continues, state, *entries):
    run_id = await database.execute(
        "INSERT INTO runs (who, brain, started_at, token_cap, state, session, continues)"
        " VALUES ('Forge', 'opencode', 0, 1, ?, 'session', ?)",
        (state, continues),
    )
    for number, (kind, how, text) in enumerate(entries):
        await database.execute(
            "INSERT INTO run_entries VALUES (?, ?, ?, ?, ?, ?, '', '')",
            (run_id, number, kind, how, text, "shell" if kind == "tool" else ""),
        )
    return run_id


async def test_a_cut_call_is_remembered_through_further_crashes(database):
    first = await stored_run(database, None, "interrupted", ("tool", "cut", "deploy"))
    # As a full disk leaves it.
    second = await stored_run(database, first, "working", ("tool", "open", "migrate"))
    assert (await History.up_to(database, second)).cut_calls == {"deploy", "migrate"}
    third = await stored_run(database, second, "interrupted", ("tool", "done", "deploy"))
    assert (await History.up_to(database, third)).cut_calls == {"migrate"}
    last = await stored_run(database, third, "done")
    assert (await History.up_to(database, last)).cut_calls == set()


async def test_words_that_a_killed_brain_may_not_have_kept_are_told_again(database):
    said = [("prompt", "done", "Fix it."), ("reply", "done", "On it."), ("whisper", "done", "Tax!")]
    first = await stored_run(database, None, "interrupted", *said)
    second = await stored_run(database, first, "interrupted", ("prompt", "done", "And coupons."))
    briefing = await (await History.up_to(database, second)).briefing("opencode", resumed=True)
    assert "<earlier>\nUser: Tax!\n\nUser: And coupons.\n</earlier>" in briefing
