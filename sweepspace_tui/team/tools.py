"""The team's MCP tools."""

from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict, Field

from sweepspace_tui.core.tools import Tool, TypedTool

if TYPE_CHECKING:
    from sweepspace_tui.team.member import Member


class TeamArguments(BaseModel):
    # A misnamed `to` would otherwise send a private message to everyone.
    model_config = ConfigDict(extra="forbid", defer_build=True)


class Send(TeamArguments):
    text: str
    to: str = Field("everyone", description="A name from team_status, `user` or `everyone`")


class Claim(TeamArguments):
    paths: list[str] = Field(max_length=200, description="Relative to your folder")


def tools_for(member: "Member") -> list[Tool]:
    tools: list[Tool] = [
        TypedTool(
            "team_status",
            "Your name, the other agents with the files that each is changing, and new messages.",
            TeamArguments,
            lambda _: member.status(),
        ),
        TypedTool(
            "team_send",
            "Post to Team chat. Most idle agents are woken by it. Do not wait for the reply.",
            Send,
            lambda sending: member.send(sending.text, sending.to),
            read_only=False,
        ),
    ]
    if not member.agent.hooked:
        tools.append(
            TypedTool(
                "team_claim",
                "Say which files you are about to change, and learn if another agent holds one. "
                "Call it with no paths when you are done with them all.",
                Claim,
                lambda claiming: member.claim(claiming.paths),
                read_only=False,
            )
        )
    return tools
