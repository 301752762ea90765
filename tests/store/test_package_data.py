from pathlib import Path

import yaml

import sweepspace_tui
from sweepspace_tui.agents.catalog import BUILTIN, load_catalog
from sweepspace_tui.agents.definition import Agent
from sweepspace_tui.store import package_data
from sweepspace_tui.store.package_data import package_yaml
from sweepspace_tui.store.user_files import load


def test_each_kept_table_equals_its_file():
    files = [*Path(sweepspace_tui.__file__).parent.glob("rules/shell/**/*.yaml")]
    assert files
    for file in files:
        parsed = yaml.load(file.read_bytes(), yaml.CSafeLoader)
        assert package_yaml(file) == package_yaml(file) == parsed


def test_a_builtin_agent_is_what_a_users_copy_of_its_file_would_be():
    assert load_catalog().agents == {it.stem: load(it, Agent) for it in BUILTIN.glob("*.yaml")}


def test_a_changed_file_and_a_damaged_copy_are_read_again(tmp_path, monkeypatch):
    monkeypatch.setattr(package_data, "__file__", str(tmp_path / "package_data.py"))
    (tmp_path / "__pycache__").mkdir()
    table = tmp_path / "table.yaml"
    for number in (1, 2, 1):
        table.write_text(f"a: {number}\n")
        assert package_yaml(table) == {"a": number}
    [kept] = (tmp_path / "__pycache__").iterdir()
    kept.write_bytes(kept.read_bytes()[:5])
    assert package_yaml(table) == {"a": 1}
