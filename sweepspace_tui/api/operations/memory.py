"""Shows and changes the notes of a bot, or of the crew."""

from sweepspace_tui.api.operation import Result, operation
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import count
from sweepspace_tui.plugins.memory.memory import CREW
from sweepspace_tui.plugins.memory.notes import MOST_CHARACTERS
from sweepspace_tui.services import Services


class Notes(Result):
    name: str
    path: str
    notes: list[str]
    size: int
    limit: int


@operation("memory.show")
async def show(services: Services, *, name: str) -> Notes:
    owner = CREW if name.lower() == CREW else (await services.bots.library.find(name)).name
    file = await services.memory.read(owner)
    return Notes(owner, str(file.path), file.notes, file.size, MOST_CHARACTERS)


@operation("memory.add")
async def add(services: Services, *, name: str, text: str) -> Notes:
    await services.memory.add((await show(services, name=name)).name, text)
    return await show(services, name=name)


@operation("memory.forget")
async def forget(services: Services, *, name: str, number: int | None) -> Notes:
    """Without a number, it forgets them all."""
    known = await show(services, name=name)
    if number is None:
        await services.memory.delete(known.name)
    elif 1 <= number <= len(known.notes):
        await services.memory.forget(known.name, [known.notes[number - 1]])
    else:
        raise UserError(f"There is no note {number}. It has {count(len(known.notes), 'note')}.")
    return await show(services, name=name)
