"""Which tabs Settings has."""

from sweepspace_tui.services import Services
from sweepspace_tui.ui.keys.tab import KeysTab
from sweepspace_tui.ui.permissions.tab import Permissions
from sweepspace_tui.ui.prompts.tab import PromptsTab
from sweepspace_tui.ui.settings.budgets import BudgetsTab
from sweepspace_tui.ui.settings.ready import ReadyTab
from sweepspace_tui.ui.settings.rules import RulesTab
from sweepspace_tui.ui.settings.skills import SkillsTab
from sweepspace_tui.ui.settings.view import SettingsView
from sweepspace_tui.ui.themes.tab import AppearanceTab


def settings_view(services: Services) -> SettingsView:
    workspace = services.workspace
    return SettingsView(
        {
            "Getting ready": ReadyTab(workspace),
            "Rules": RulesTab(workspace),
            "Custom Prompts": PromptsTab(workspace.prompts),
            "Skills": SkillsTab(workspace),
            "Permissions": Permissions(services.gatekeeper),
            "Budgets": BudgetsTab(workspace.settings, services.runs.spending),
            "Appearance": AppearanceTab(),
            "Keys": KeysTab(),
        },
        workspace.settings,
        workspace.events,
    )
