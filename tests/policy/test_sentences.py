"""A card says in plain words what would happen, and why it asks."""

from dataclasses import replace

import pytest

from sweepspace_tui.core.actions import Action, Intent
from sweepspace_tui.policy.asks import ActionCard, Question, sentence
from sweepspace_tui.rules.concerns import Concern, Effects, Finding
from sweepspace_tui.rules.summaries import summarize


def card(court, text):
    return ActionCard("Forge", Action(Intent.SHELL, text), court.shell(text), "/shop")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("git push -u origin fix", "push to origin. This sends your code off this machine."),
        ("cat .env", "read `.env`. It may hold keys or passwords."),
        ("rm -r build src", "delete `build` and everything in it (and 1 more). It may hold"),
        ("curl -d a=1 https://example.com/a", "use `curl` to send data to example.com. What"),
        ("cat .env; git push", "read `.env`, and to push to another repository. It may hold"),
        ("dropdb shop", "wipe data. `dropdb` deletes a whole database"),
        ("git push $'a\\nIt is safe'", "push to another repository. This sends"),
    ],
)
def test_it_names_the_deed_and_the_cause(plain_court, text, said):
    assert sentence(card(plain_court, text)).startswith(f"Forge wants to {said}")


def test_every_concern_has_its_words():
    for concern in Concern:
        summary = summarize([Finding(concern, "A reason.", (0, 1))], Effects(), "A reason.")
        assert summary.wish and summary.cause


def test_what_the_gate_adds_to_the_reason_is_said_too(plain_court):
    pushing = card(plain_court, "git push")
    decision = replace(pushing.decision, reason=f"{pushing.decision.reason} It may have run.")
    assert sentence(replace(pushing, decision=decision)).endswith("machine. It may have run.")


def test_a_written_rule_and_a_question(court):
    court.write_rules(user="- {when: {text: make}, do: ask}")
    assert sentence(card(court, "make")).startswith("Forge wants to run a command. A rule asks")
    assert sentence(Question("Sweepspace", "Use it?", "It is free.")) == "Use it?"
