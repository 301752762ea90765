"""Hires, runs and stops bots."""

from sweepspace_tui.api.operation import Result, operation
from sweepspace_tui.core.actions import Do, Intent
from sweepspace_tui.services import Services
from sweepspace_tui.work.bots.bot import Bot, Home
from sweepspace_tui.work.bots.bots import BotStatus


class CatalogBot(Result):
    name: str
    title: str
    description: str


class BotInfo(Result):
    name: str
    scope: Home
    path: str
    title: str
    state: BotStatus
    problem: str
    cautions: list[str]
    trusted: bool


class BotWithRun(BotInfo):
    reply: str
    model: str
    tokens: int
    cost: float
    account: str
    resets_at: float | None


class MessagedBot(BotWithRun):
    steered: bool


class ActionInfo(Result):
    intent: Intent
    text: str
    do: Do
    rule: str
    outcome: str
    tool: str
    run: int


@operation("bot.list", agents_may=True)
async def list_(services: Services) -> list[BotInfo]:
    library = services.bots.library
    await library.refresh()
    return [await _info(services, bot) for bot in library.bots.values()]


@operation("bot.catalog", agents_may=True)
async def catalog(services: Services) -> list[CatalogBot]:
    bots = await services.bots.library.catalog()
    return [CatalogBot.of(bot, description=bot.settings.description) for bot in bots]


@operation("bot.hire")
async def hire(services: Services, *, name: str, personal: bool) -> BotInfo:
    bot = await services.bots.library.hire(name, "personal" if personal else "project")
    return await _info(services, bot)


@operation("bot.run")
async def run(services: Services, *, name: str, text: str) -> MessagedBot:
    steered = await services.bots.send(name, text, may_ask=False)
    return MessagedBot.of(await _with_run(services, name), steered=steered)


@operation("bot.continue")
async def continue_(services: Services, *, name: str) -> BotWithRun:
    await services.bots.resume(name, may_ask=False)
    return await _with_run(services, name)


@operation("bot.stop")
async def stop(services: Services, *, name: str) -> BotWithRun:
    await services.bots.stop(name)
    return await _with_run(services, name)


@operation("bot.reset")
async def reset(services: Services, *, name: str) -> BotWithRun:
    await services.bots.reset_computer(name)
    return await _with_run(services, name)


@operation("bot.wait", only_waits=True)
async def wait(services: Services, *, name: str) -> BotWithRun:
    await services.bots.wait(name)
    return await _with_run(services, name)


@operation("bot.log")
async def log(services: Services, *, name: str) -> list[ActionInfo]:
    bots = services.bots
    entries = await services.gatekeeper.log.entries(bots.records.run_ids(await bots.known(name)))
    return [ActionInfo.of(entry, run=entry.run_id) for entry in entries]


async def _with_run(services: Services, name: str) -> BotWithRun:
    bot = await services.bots.library.find(name)
    latest = services.bots.runner.current(bot.name)
    return BotWithRun.of(
        await _info(services, bot),
        reply=latest.reply if latest else "",
        model=latest.model if latest else "",
        tokens=latest.tokens if latest else 0,
        cost=latest.cost if latest else 0,
        account=latest.account if latest else "",
        resets_at=latest.resets_at if latest else None,
    )


async def _info(services: Services, bot: Bot) -> BotInfo:
    bots = services.bots
    return BotInfo.of(
        bot,
        scope=bot.home,
        path=bots.library.shown(bot.path),
        state=bots.status(bot.name),
        problem=bots.problem(bot.name),
        cautions=[*bot.cautions, *bots.computers.cautions(bot)],
        trusted=await bots.library.is_trusted(bot),
    )
