"""The groups of keys.yaml. Every class with `KEYS` of its own belongs to one."""

from dataclasses import dataclass

from sweepspace_tui.ui.keys.editing import EDITS


@dataclass(frozen=True)
class Group:
    name: str
    title: str
    classes: str
    """Under `ui`, with spaces between."""
    inside: str = ""
    """The groups whose keys also work while its own do."""
    view: str = ""
    """Where the palette goes to run them. Without it, they are offered only where they work."""
    # The next four are patterns for the names of its actions.
    direct: str = ""
    """Those that act on nothing chosen, so that the palette may run them from another view."""
    typing: str = ""
    """Those that work while the user types."""
    answers: str = ""
    """Those that say yes to something that cannot be taken back."""
    give_way: str = ""
    """Those newer than some key files. A default key that the user has for another is dropped."""
    any_case: bool = False
    takes_arrows: bool = False
    """It has no list or field that would take them first."""


LISTS = {
    "up": ("up", "Up"),
    "down": ("down", "Down"),
    "left": ("left", "Left"),
    "right": ("right", "Right"),
    "page_up": ("pageup", "Page up"),
    "page_down": ("pagedown", "Page down"),
    "first": ("home", "To the start"),
    "last": ("end", "To the end"),
    "open": ("enter", "Open or choose"),
    "next_field": ("tab", "Next field"),
    "previous_field": ("shift+tab", "Previous field"),
}
"""The keys of Textual's own widgets. A key that the user adds is passed on as one of these."""

WITHOUT_A_CLASS = {
    "lists": LISTS,
    "text": {name: (edit.keys, edit.title) for name, edit in EDITS.items()},
    "pane": {
        "page_up": ("shift+pageup", "Scroll a page back"),
        "page_down": ("shift+pagedown", "Scroll a page on"),
    },
}
"""By group and name: the default keys and the title of each action that is no `Command`."""


def _settings(name: str, title: str, classes: str, direct: str = "") -> Group:
    return Group(name, f"Settings › {title}", classes, "settings", "Settings", direct)


# fmt: off
_ALL = (
    Group("everywhere", "Everywhere", "frame.screen.MainScreen",
          give_way="search_all go_to_changes inbox projects next_waiting"),
    Group("lists", "Lists and text", ""),
    Group("text", "Editing text", "", typing="*"),
    Group("pane", "In a pane, without the prefix", "", typing="*"),
    Group(
        "agents", "Agents", "panes.view.AgentsView", "everywhere", "Agents",
        direct="start_agent add_agents shell new_tab split_* go_to chat", takes_arrows=True,
        give_way="undo pane_? view_*",
    ),
    Group("copy", "Scrolling back", "panes.copy_keys.PaneGridWithCopyKeys", "", "Agents",
          takes_arrows=True),
    Group("chat", "Team chat", "team.chat.TeamChat", "agents", "Agents", typing="*"),
    Group("board", "Board", "board.view.BoardView", "everywhere", "Board",
          direct="new filter turn_to_archive whole_board branches digest import_tasks "
                 "start_night hand_over_all",
          give_way="finish review compare "
                   "start_night hand_over_all *_ready_diff merge_all digest import_tasks"),
    Group("columns", "The Board's columns", "board.columns.Columns", "board", "Board"),
    Group("digest", "The digest", "board.digest_page.DigestPage", "board", "Board"),
    Group("task", "A task's page", "board.page.TaskPage", "board", "Board"),
    Group("steps", "A task's steps", "board.steps.StepsTab", "task", "Board",
          give_way="copy_reply"),
    Group("branch", "An agent's branch", "board.branch_page.BranchPage", "everywhere", "Board"),
    Group("diff", "A diff", "board.change_view.ChangeView", "task branch changes", "Board",
          give_way="*_hunk seen side_by_side"),
    Group("bots", "Bots", "bots.view.BotsView", "everywhere", "Bots",
          direct="hire stop_all crew_notes", typing="*_while_typing",
          give_way="routines *notes copy_reply"),
    Group("routines", "A bot's routines", "bots.routines.RoutinesDialog", "dialog"),
    Group("notes", "Notes", "bots.notes.NotesDialog", "dialog"),
    Group("message", "The message box", "bots.composer.Composer", "bots", "Bots", typing="*"),
    Group("conversation", "A conversation", "bots.reader.Reader", "bots", "Bots"),
    Group("screen", "Its screen", "its_screen.panel.ScreenPanel", "bots", "Bots"),
    Group("log", "What it did", "cards.what_it_did.WhatItDid", "bots task"),
    Group("map", "Map", "map.view.MapView", "everywhere", "Map", direct="*",
          give_way="overview uses tests context"),
    Group("context", "The map's context", "map.view._ContextDialog", "dialog"),
    Group("code", "Code and diffs", "kit.line_cursor.LineCursor", "map diff undo",
          give_way="line_*"),
    Group("savings", "Savings", "savings.view.SavingsView", "everywhere", "Savings",
          give_way="regroup"),
    Group("changes", "Changes", "changes.view.ChangesView", "everywhere", "Changes",
          direct="by_* undo", give_way="*"),
    Group("settings", "Settings", "settings.view.SettingsView settings.list_tab.ListTab",
          "everywhere", "Settings", direct="*"),
    _settings("ready", "Getting ready", "agents.getting_ready.GettingReady settings.ready.ReadyTab",
              "check choices self_test"),
    _settings("rules", "Rules", "settings.rules.RulesTab", "generate_rules"),
    _settings("prompts", "Custom Prompts", "prompts.tab.PromptsTab", "add_prompt *_file"),
    _settings("skills", "Skills", "settings.skills.SkillsTab", "new_skill"),
    _settings("permissions", "Permissions", "permissions.tab.Permissions", "try edit"),
    _settings("values", "Budgets", "settings.values.ValueList"),
    _settings("appearance", "Appearance", "themes.tab.AppearanceTab", "new_theme"),
    _settings("keys", "Keys", "keys.tab.KeysTab", "find edit_file"),
    Group("card", "Cards", "cards.card.CardDialog", "dialog",
          typing="send_note", answers="allow_once allow_site always_allow deny", any_case=True,
          give_way="allow_site raw"),
    Group("dialog", "Every dialog", "kit.dialog.Dialog", typing="*"),
    Group("confirm", "Yes or no", "kit.dialog.YesOrNo", "dialog", answers="yes"),
    Group(
        "form", "Forms",
        "agents.start_form.StartForm changes.view._CommitForm "
        "kit.form.Form kit.dialog._AskText board.task_form.TaskForm "
        "bots.form.BotForm bots.routine_form.RoutineForm permissions.try_command.TryCommandDialog "
        "settings.rules_draft.RulesDraft",
        "dialog", typing="*",
    ),
    Group("picker", "Lists that narrow", "kit.picker.Picker", "dialog", typing="*"),
    Group("start", "Start an agent", "agents.start._StartPicker", "picker", typing="*",
          give_way="options forget"),
    Group("folders", "Open a folder", "frame.folder_picker.FolderPicker", "picker", typing="*"),
    Group("whisper", "A whisper", "board.whisper_box.WhisperBox", "form", typing="*"),
    Group("merge", "Merge", "board.merge_dialog.MergeDialog", "dialog", answers="*"),
    Group("preflight", "Before a night", "board.many_tasks.PreflightDialog", "dialog"),
    Group("undo", "Undo", "undo.dialog.UndoDialog", "dialog", answers="restore"),
    Group("viewer", "Its screen, full size", "its_screen.full_size.FullSizeDialog", "dialog"),
    Group("projects", "Projects", "sidebar.sidebar.ProjectsOverlay", "dialog"),
    Group("inbox", "Inbox", "inbox.dialog.Inbox", "dialog"),
    Group("help", "Help", "frame.dialogs.Help", "dialog"),
    Group("servers", "Running servers", "cards.servers.ServersDialog", "dialog"),
    Group("notices", "Notices", "frame.dialogs.Notices", "dialog"),
    Group("quit", "Quit", "frame.dialogs.Quit", "dialog", answers="stop*"),
)
# fmt: on

GROUPS = {group.name: group for group in _ALL}
GROUP_OF_CLASS = {
    f"sweepspace_tui.ui.{name}": group for group in _ALL for name in group.classes.split()
}


def around(group: Group) -> set[str]:
    """Its own name, and those of all that it is inside."""
    return {group.name}.union(*(around(GROUPS[name]) for name in group.inside.split()))
