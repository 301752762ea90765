import itertools

import pytest
from rich.color import Color

from sweepspace_tui.system.paths import app_dir
from sweepspace_tui.terminal.launch import Launch
from sweepspace_tui.ui.panes import ansi
from sweepspace_tui.ui.themes.catalog import SHIPPED, SHIPPED_FOLDER, ThemeCatalog, shipped
from sweepspace_tui.ui.themes.paint import Paint, contrast, nearest_of_256
from sweepspace_tui.ui.themes.theme import CODE, INKS, PAPERS, SIXTEEN, as_yaml
from sweepspace_tui.workspace import open_workspace
from tests.support.projects import write_files
from tests.support.sealing import posix_only
from tests.support.snapshots import attached
from tests.support.terminals import Screen
from tests.support.window import DOWN, ENTER, PREFIX, TAB

DUSK = """\
based_on: light
colors:
  background: "#fdf6e3"
  accent: bright_red
code:
  string: error
"""


def shelf_of(folder, files):
    write_files(folder, files)
    return ThemeCatalog(folder).read_again()


def test_the_measure_of_contrast_agrees_with_known_values():
    assert contrast((0, 0, 0), (255, 255, 255)) == pytest.approx(21)
    assert contrast((0x76, 0x76, 0x76), (255, 255, 255)) == pytest.approx(4.54, abs=0.01)


@pytest.mark.parametrize("depth", ["truecolor", "256"])
@pytest.mark.parametrize(("name", "least"), [("dark", 4.5), ("light", 4.5), ("high-contrast", 7)])
def test_text_is_readable_on_whatever_it_stands_on(name, least, depth):
    paint = Paint(shipped(name), depth)

    def seen(ink, paper):
        colours = paint.resolve(paint.rgb(ink), paint.rgb(paper))[:2]
        return contrast(
            *(Color.from_ansi(c).get_truecolor() if isinstance(c, int) else c for c in colours)
        )

    text = [role for role in (*INKS, *CODE) if role not in ("border", "faint")]
    hues = [role for role in SIXTEEN if role != "black" and "white" not in role]
    wanted = {
        **dict.fromkeys(itertools.product(text, PAPERS), least),
        **dict.fromkeys(itertools.product(hues, ["background"]), least),
        **dict.fromkeys(itertools.product(["faint"], PAPERS[:3]), least),
    }
    assert {pair: seen(*pair) for pair in wanted if seen(*pair) < wanted[pair]} == {}


def test_each_shipped_theme_is_whole_and_a_copy_of_it_is_the_same(tmp_path):
    assert {path.stem for path in SHIPPED_FOLDER.iterdir()} == set(SHIPPED)
    copies = shelf_of(tmp_path, {f"my-{name}.yaml": as_yaml(shipped(name)) for name in SHIPPED})
    for name in SHIPPED:
        assert set(shipped(name).written) == {*PAPERS, *INKS, *CODE, *SIXTEEN}
        assert copies.get(f"my-{name}").written == shipped(name).written


def test_each_colour_of_the_256_is_its_own_nearest():
    for number in range(16, 256):
        assert nearest_of_256(tuple(Color.from_ansi(number).get_truecolor())) == number


@pytest.mark.parametrize(
    ("theme", "printed", "drawn"),
    [
        ("dark", "", ";38;2;220;224;240;48;2;17;19;28"),
        ("light", "1;31;48;5;200", ";1;38;2;175;0;0;48;5;200"),
        ("light", "38;2;1;2;3", ";38;2;1;2;3;48;2;255;255;255"),
        ("light", "97", ";38;2;33;31;51;48;2;255;255;255"),
        ("light", "30;42", ";38;2;255;255;255;48;2;0;112;0"),
        ("terminal", "30;42", ";30;42"),
    ],
)
def test_a_program_is_drawn_in_the_themes_colours_and_stays_legible(theme, printed, drawn):
    row = Screen((1, 1)).show(f"\x1b[{printed}mx").frame()[0][0]
    shown = Screen((1, 1)).show(ansi.draw(row, 0, 1, 0, 0, Paint(shipped(theme), "truecolor")))
    assert shown.frame()[0][0].runs == ((1, drawn),)


def test_in_the_terminals_own_colours_a_program_is_told_those():
    own = {"10": (1, 1, 1), "11": (250, 250, 250), "4;1": (200, 9, 9)}
    told = Paint(shipped("terminal"), "256").told_to_programs(own)
    assert (*told[:2], tuple(told.sixteen[3:6])) == tuple(own.values())


def test_a_theme_reads_the_same_however_it_is_saved(tmp_path):
    loud = "\ufeff# Mine\r\n\r\n" + DUSK.upper().replace("_", " ").replace("\n", "\r\n")
    catalog = shelf_of(tmp_path, {"dusk.yaml": DUSK, "Loud.YML": loud})
    dusk = catalog.get("dusk")
    assert (dusk["background"], dusk["accent"], dusk["string"]) == (
        (253, 246, 227),
        9,
        (176, 12, 44),
    )
    assert dusk["text"] == shipped("light")["text"]
    assert catalog.get("loud").written == dusk.written


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("colors:\n  text: #ffffff\n", 2, "in quotes"),
        ("colors:\n  text: 000000\n", 2, '"#87afd7"'),
        ("colors:\n\n  primry: blue\n", 3, "Did you mean `primary`?"),
        ("colours:\n  text: red\n", 1, "Did you mean `colors`?"),
        ("colors:\n  text: red\n  Text: blue\n", 2, "`Text` is given twice"),
        ("panes:\n  red: dim\n", 2, "not a colour here"),
        ("code:\n  string: sucess\n", 2, "Did you mean `success`?"),
        ("description: x\nbased_on: ligth\n", 2, "Did you mean `light`?"),
        ("colors: [red]\n", 1, "`key: value` lines"),
        ("colors:\n\ttext: red\n", 2, "not valid YAML"),
    ],
)
def test_a_broken_theme_names_line_and_cause_and_the_others_load(tmp_path, text, line, cause):
    catalog = shelf_of(tmp_path, {"bad.yaml": text, "dusk.yaml": DUSK})
    problem = catalog.problems["bad"]
    assert (problem.path, problem.line) == (str(tmp_path / "bad.yaml"), line)
    assert cause in problem.cause
    assert catalog.get("dusk") and not catalog.get("bad")


@posix_only
async def test_a_theme_is_tried_on_kept_and_followed_as_its_file_changes(folder, tool_server):
    def has_background(terminal, colour):
        return terminal.until(lambda: terminal.looks()[12][-1][0].endswith(f";48;2;{colour}"))

    write_files(app_dir(), {"themes/dusk.yaml": DUSK})
    asking = r"read line; printf '\033]11;?\007'; read line"
    async with open_workspace(folder, tool_server) as workspace, attached(workspace) as terminal:
        await workspace.panes.open(Launch(["sh", "-c", asking], folder))
        await terminal.sees("1 pane")
        terminal.press(PREFIX, "6", *[TAB] * 6)
        await terminal.sees("● in use")
        terminal.press(DOWN)
        assert await has_background(terminal, "255;255;255")
        terminal.press("1")
        assert await has_background(terminal, "17;19;28")

        terminal.press(PREFIX, "6")
        await terminal.sees("● in use")
        terminal.press(*[DOWN] * 4, ENTER)
        await terminal.sees("dusk           ● in use")
        assert workspace.settings.path.read_text() == "theme: dusk\n"
        terminal.press("1", ENTER)
        await terminal.sees("]11;rgb:fdfd/f6f6/e3e3")

        write_files(app_dir(), {"themes/dusk.yaml": DUSK.replace("fdf6e3", "eee")})
        assert await has_background(terminal, "238;238;238")
        write_files(app_dir(), {"themes/dusk.yaml": DUSK.replace("accent", "acent")})
        await terminal.sees("✗ dusk.yaml, line 4")
        assert await has_background(terminal, "238;238;238")
