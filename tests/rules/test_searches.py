import pytest

from tests.support.judging import Court
from tests.support.projects import write_files


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    court = Court(tmp_path_factory.mktemp("court").resolve())
    write_files(
        court.root, {".env": "API_KEY=dummy\n", "config/secrets.yaml": "password: hunter2\n"}
    )
    return court


@pytest.mark.parametrize(
    ("shell", "text", "secret"),
    [
        ("bash", "grep -r KEY .", ".env"),
        ("bash", "grep -Rni 'todo\\|api_key'", ".env"),
        ("bash", "grep -rE -e TODO -e 'API.KEYS?=[a-z]+' .", ".env"),
        ("bash", "grep -r '' config", "secrets.yaml"),
        ("bash", "grep -rv TODO config", "secrets.yaml"),
        ("bash", "grep -r password c* --include='*.yaml'", "config/secrets.yaml"),
        ("bash", "cd config && rg password", "secrets.yaml"),
        ("bash", "rg --hidden KEY", ".env"),
        ("bash", "find . -type f | xargs grep KEY", ".env"),
        ("bash", "find . -name '*.yaml' -exec grep password {} +", "config/secrets.yaml"),
        ("powershell", "Get-ChildItem -Recurse | Select-String KEY", ".env"),
        ("powershell", "findstr /s /i password *.yaml", "config/secrets.yaml"),
    ],
)
def test_a_search_that_would_print_a_secret_asks_unless_confined(shop, shell, text, secret):
    decision = shop.shell(text, shell=shell)
    assert (decision.rule, decision.safety) == ("Secret files", True)
    assert f"lines of `{secret}`" in decision.reason
    assert shop.shell(text, shell=shell, confined=True).do == "allow"


@pytest.mark.parametrize(
    ("shell", "text"),
    [
        ("bash", "grep -rn 'TODO\\|git push' ."),
        ("bash", "grep -r KEY src"),
        ("bash", "grep -r KEY s* c*"),
        ("bash", "grep -rl KEY ."),
        ("bash", "grep -r KEY . --include='*.py'"),
        ("bash", "grep -r KEY . --exclude=.env"),
        ("bash", "grep -r password . --exclude-dir config"),
        ("bash", "rg KEY"),
        ("bash", "rg -g '!secrets.*' password"),
        ("bash", "git log | rg password"),
        ("bash", "find . -name '*.py' | xargs grep KEY"),
        ("powershell", "gci -Recurse | sls TODO"),
        ("powershell", "gci -Recurse -Filter *.py | sls KEY"),
    ],
)
def test_other_searches_do_not_ask(shop, shell, text):
    assert shop.shell(text, shell=shell).do == "allow"
