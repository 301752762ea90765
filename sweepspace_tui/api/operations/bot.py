"""The bots, for `sweepspace bot`."""

from typing import Any

from sweepspace_tui.api.operation import request
from sweepspace_tui.bots.bot import Bot
from sweepspace_tui.workspace import Workspace

Json = dict[str, Any]


@request(agents_may=True)
async def list_(workspace: Workspace) -> list[Json]:
    library = workspace.bots.library
    await library.refresh()
    return [await _described(workspace, bot) for bot in library.bots.values()]


@request(agents_may=True)
async def catalog(workspace: Workspace) -> list[Json]:
    return [
        {"name": bot.name, "title": bot.title, "description": bot.settings.description}
        for bot in await workspace.bots.library.catalog()
    ]


@request()
async def hire(workspace: Workspace, *, name: str, personal: bool) -> Json:
    bot = await workspace.bots.library.hire(name, "personal" if personal else "project")
    return await _described(workspace, bot)


@request()
async def run(workspace: Workspace, *, name: str, text: str) -> Json:
    steered = await workspace.bots.send(name, text, may_ask=False)
    return await _with_run(workspace, name) | {"steered": steered}


@request()
async def continue_(workspace: Workspace, *, name: str) -> Json:
    await workspace.bots.resume(name, may_ask=False)
    return await _with_run(workspace, name)


@request()
async def stop(workspace: Workspace, *, name: str) -> Json:
    await workspace.bots.stop(name)
    return await _with_run(workspace, name)


@request()
async def reset(workspace: Workspace, *, name: str) -> Json:
    await workspace.bots.reset_computer(name)
    return await _with_run(workspace, name)


@request(only_waits=True)
async def wait(workspace: Workspace, *, name: str) -> Json:
    await workspace.bots.wait(name)
    return await _with_run(workspace, name)


@request()
async def log(workspace: Workspace, *, name: str) -> list[Json]:
    bots = workspace.bots
    run_ids = bots.records.run_ids(await bots.known(name))
    return [
        {
            "intent": entry.intent,
            "text": entry.text,
            "do": entry.do,
            "rule": entry.rule,
            "outcome": entry.outcome,
            "tool": entry.tool,
            "run": entry.run_id,
        }
        for entry in await workspace.gatekeeper.log.entries(run_ids)
    ]


async def _with_run(workspace: Workspace, name: str) -> Json:
    bot = await workspace.bots.library.find(name)
    latest = workspace.bots.desks.latest(bot.name)
    return await _described(workspace, bot) | {
        "reply": latest.reply if latest else "",
        "model": latest.model if latest else "",
        "tokens": latest.tokens if latest else 0,
        "cost": latest.cost if latest else 0,
    }


async def _described(workspace: Workspace, bot: Bot) -> Json:
    bots = workspace.bots
    return {
        "name": bot.name,
        "scope": bot.home,
        "path": bots.library.shown(bot.path),
        "title": bot.title,
        "state": bots.status(bot.name),
        "problem": bots.problem(bot.name),
        "cautions": [*bot.cautions, *bots.computers.cautions(bot)],
        "trusted": await bots.library.is_trusted(bot),
    }
