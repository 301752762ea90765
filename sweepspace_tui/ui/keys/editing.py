"""The keys that edit text, and what Textual's two kinds of field call each of their actions."""

from typing import NamedTuple


class EditKey(NamedTuple):
    keys: str
    title: str
    in_line: str
    """The action of an `Input`. Empty if it has none."""
    in_box: str
    """The action of a `TextArea`."""


# fmt: off
EDITS = {
    "word_left": EditKey("ctrl+left", "A word left", "cursor_left_word", "cursor_word_left"),
    "word_right": EditKey("ctrl+right", "A word right", "cursor_right_word", "cursor_word_right"),
    "line_start": EditKey("home ctrl+a", "Start of the line", "home", "cursor_line_start"),
    "line_end": EditKey("end ctrl+e", "End of the line", "end", "cursor_line_end"),
    "select_left": EditKey("shift+left", "Select left", "cursor_left(True)", "cursor_left(True)"),
    "select_right": EditKey("shift+right", "Select right",
                            "cursor_right(True)", "cursor_right(True)"),
    "select_up": EditKey("shift+up", "Select upwards", "", "cursor_up(True)"),
    "select_down": EditKey("shift+down", "Select downwards", "", "cursor_down(True)"),
    "select_word_left": EditKey("ctrl+shift+left", "Select a word left",
                             "cursor_left_word(True)", "cursor_word_left(True)"),
    "select_word_right": EditKey("ctrl+shift+right", "Select a word right",
                              "cursor_right_word(True)", "cursor_word_right(True)"),
    "select_to_start": EditKey("shift+home", "Select to the start of the line",
                            "home(True)", "cursor_line_start(True)"),
    "select_to_end": EditKey("shift+end", "Select to the end of the line",
                          "end(True)", "cursor_line_end(True)"),
    "select_line": EditKey("f6", "Select the line", "select_all", "select_line"),
    "select_all": EditKey("f7 ctrl+shift+a", "Select all", "select_all", "select_all"),
    "delete_left": EditKey("backspace", "Delete left", "delete_left", "delete_left"),
    "delete_right": EditKey("delete ctrl+d", "Delete right", "delete_right", "delete_right"),
    "delete_word_left": EditKey("ctrl+w ctrl+backspace", "Delete a word left",
                             "delete_left_word", "delete_word_left"),
    "delete_word_right": EditKey("alt+delete", "Delete a word right",
                              "delete_right_word", "delete_word_right"),
    "delete_to_start": EditKey("ctrl+u super+backspace", "Delete to the start of the line",
                            "delete_left_all", "delete_to_start_of_line"),
    "delete_to_end": EditKey("ctrl+k", "Delete to the end of the line",
                          "delete_right_all", "delete_to_end_of_line_or_delete_line"),
    "delete_line": EditKey("ctrl+shift+k", "Delete the line, in a box", "", "delete_line"),
    "cut": EditKey("ctrl+x super+x", "Cut", "cut", "cut"),
    "copy": EditKey("ctrl+c super+c", "Copy", "copy", "copy"),
    "paste": EditKey("ctrl+v", "Paste what was cut or copied here", "paste", "paste"),
    "undo": EditKey("ctrl+z super+z", "Undo, in a box", "", "undo"),
    "redo": EditKey("ctrl+y super+y", "Redo, in a box", "", "redo"),
}
# fmt: on
