"""Lists the servers that bots have started, shows their output, and stops them."""

from sweepspace_tui.api.operation import Result, operation
from sweepspace_tui.core.errors import UserError
from sweepspace_tui.policy.masking import mask
from sweepspace_tui.sandbox.linux.running import RunningCommand
from sweepspace_tui.services import Services

OUTPUT_BYTES = 64 * 1024


class ServerInfo(Result):
    id: int
    who: str
    command: str
    started: float
    addresses: list[str]


class ServerOutput(Result):
    id: int
    output: str


@operation("server.list")
async def list_(services: Services) -> list[ServerInfo]:
    return [
        ServerInfo.of(
            it, who=who, command=mask(it.command.text), addresses=[*it.addresses.values()]
        )
        for who, it in await services.gatekeeper.servers()
    ]


@operation("server.output")
async def output(services: Services, *, id: int) -> ServerOutput:
    server = await _find(services, id)
    return ServerOutput(id=id, output=mask(await server.output(OUTPUT_BYTES)))


@operation("server.stop")
async def stop(services: Services, *, id: int) -> None:
    await (await _find(services, id)).stop()


async def _find(services: Services, number: int) -> RunningCommand:
    for _, server in await services.gatekeeper.servers():
        if server.id == number:
            return server
    raise UserError(f"No server has the number {number}. `sweepspace server list` shows them.")
