"""A few of the kills that `benchmarks/crashes.py` makes a thousand of."""

from tests.faults.crashes import Crashes
from tests.faults.pane_crashes import AGENT, PaneCrashes
from tests.support.crew import on_claude
from tests.support.sealing import posix_only

pytestmark = posix_only


@on_claude
def test_a_host_killed_at_random_moments_loses_nothing(brain, sweepspace, project, model):
    sweepspace.folders.add(project)
    assert Crashes(project, model, seed=1).run(2, ["crew", "merge"])["tasks merged"] >= 2


def test_a_night_goes_on_after_kills(scripted_hosts, sweepspace, project, model):
    sweepspace.folders.add(project)
    crashes = Crashes(project, model, seed=1, unattended=True)
    assert crashes.run(3, ["proxy", "queue", "routine"])["tasks merged"] >= 2


def test_a_panes_turn_can_be_undone_after_kills(describe, sweepspace, project):
    describe(**AGENT)
    sweepspace.folders.add(project)
    assert PaneCrashes(project, seed=1).run(2)["kills"] == 2
