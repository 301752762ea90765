"""Commands that get at a secret file through its folder, or through a list of names."""

import pytest

from tests.support.judging import Court
from tests.support.projects import write_files
from tests.support.sealing import WINDOWS


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    court = Court(tmp_path_factory.mktemp("court").resolve())
    files = (".env", "config/.env", "deploy/live/site.pem", "ops/secrets/db", "../other/.env")
    write_files(court.root, dict.fromkeys(files, "API_KEY=hunter2\n"))
    write_files(court.root, {".gitignore": ".env\n*.pem\nsecrets/\n", "config/app.toml": ""})
    return court


@pytest.mark.parametrize(
    ("shell", "text", "secret"),
    [
        ("bash", "tar c .", ".env"),
        ("bash", "tar czf a.tgz c*", "config/.env"),
        ("bash", "tar cf a.tar -C deploy x -C live .", "site.pem"),
        ("bash", "tar cf a.tar config -C src .", "config/.env"),
        ("bash", "tar cf a.tar --exclude=./.env ./config", "config/.env"),
        ("bash", "tar c $(ls)", "config/.env"),
        ("bash", "zip -r a.zip . -x .env 'deploy/*' 'ops/*'", "config/.env"),
        ("bash", "cp -r config copy && tar c copy", "copy/.env"),
        ("bash", "cp -r ops/secrets plain", "ops/secrets/db"),
        ("bash", "mv ops/secrets plain", "ops/secrets/db"),
        ("bash", "rsync -a --exclude .env/ config $(mktemp -d)", "config/.env"),
        ("bash", "rsync -a --include .env --exclude '*' config/ $(mktemp -d)", "config/.env"),
        ("bash", f"find src build config {'| grep . ' * 40}| xargs cat", "config/.env"),
        ("bash", "diff . config", ".env"),
        ("bash", "grep -rl KEY config | xargs cat", "config/.env"),
        ("bash", "cat $(grep -rL TODO config)", "config/.env"),
        ("bash", "grep -r --exclude-dir=.env KEY config", ".env"),
        ("bash", "git grep --no-index KEY config", ".env"),
        ("bash", 'all=$(find config); ls src; for f in $all; do cat "$f"; done', "config/.env"),
        ("bash", "find deploy -size -9k -exec sh -c 'cat \"$1\"' _ {} \\;", "deploy/live/site.pem"),
        ("bash", r"find config -path '*/\.*' | xargs cat", "config/.env"),
        ("bash", "find config -name '[^a]*' | xargs cat", "config/.env"),
        ("bash", r"find deploy -regex '.*\.\(py\|pem\)' | xargs cat", "deploy/live/site.pem"),
        ("bash", r"find config ! -regex '.*\.py' | xargs cat", "config/.env"),
        ("bash", "find config -type f -exec cp {} a.txt \\;", "config/.env"),
        ("bash", "grep -rl KEY config | xargs sed -i s/KEY/ID/", "config/.env"),
        ("bash", "git ls-files -o config | xargs cat", "config/.env"),
        ("powershell", "Compress-Archive d* a.zip", "deploy/live/site.pem"),
        ("powershell", "gci deploy -Recurse | Get-Content", "deploy/live/site.pem"),
        ("powershell", "foreach ($f in gci config) { gc $f.FullName }", "config/.env"),
        ("powershell", "Copy-Item ops\\secrets plain -Recurse", "ops/secrets/db"),
    ],
)
def test_it_asks_and_names_the_file_unless_confined(shop, shell, text, secret):
    decision = shop.shell(text, shell=shell)
    assert (decision.rule, decision.safety) == ("Secret files", True)
    assert f"`{secret}`" in decision.reason
    # The confinement on Windows cannot start `sh`.
    expected = "ask" if WINDOWS and " sh -c " in text else "allow"
    assert shop.shell(text, shell=shell, confined=True).do == expected


@pytest.mark.parametrize(
    ("shell", "text"),
    [
        ("bash", "tar czf a.tgz -X .gitignore ."),
        ("bash", "tar czf a.tgz --exclude .env --exclude deploy --exclude ops/secrets ."),
        ("bash", "tar czf a.tgz -C build ."),
        ("bash", "cp -r config config.old && mv deploy infra && cp -r ops/secrets build"),
        ("bash", "rsync -a --exclude-from=.gitignore . $(mktemp -d)"),
        ("bash", "grep -rl KEY . && grep -rc KEY ."),
        ("bash", "grep -rl TODO . | xargs cat"),
        ("bash", "grep -rl KEY . | xargs wc -l"),
        ("bash", "find deploy -maxdepth 1 -type f -exec cat {} +"),
        ("bash", "find deploy -path deploy/live -prune -o -type f -exec cat {} +"),
        ("bash", "find config ! \\( -path '*/.*' -o -name '*.o' \\) | xargs grep KEY"),
        ("bash", r"find config -type f -not -path '*/\.*' | xargs cat"),
        ("bash", "find config -type f -name '[^.]*' | xargs cat"),
        ("bash", r"find . -regex '.*\.\(py\|js\)' | xargs cat"),
        ("bash", r"find . -regextype posix-extended -regex '.*\.(py|js)$' | xargs cat"),
        ("bash", "grep -rl TODO . | xargs sed -i s/TODO/DONE/"),
        ("bash", "git ls-files | xargs grep KEY"),
        ("bash", "git ls-files -co --exclude-standard | xargs tar cf a.tar"),
        ("bash", "ls deploy | xargs cat"),
        ("bash", "for f in c*/*; do head -1 $f; done"),
        ("powershell", "gci deploy | Get-Content"),
        ("powershell", "gci *.py -Recurse | Get-Content"),
        ("powershell", "Copy-Item config config.old -Recurse"),
    ],
)
def test_with_no_secret_in_its_way_it_does_not_ask(shop, shell, text):
    assert shop.shell(text, shell=shell).do == "allow"


def test_a_list_holds_no_file_that_its_command_passes_over(court):
    files = {".gitignore": ".env*\n", "web/.gitignore": "!.env.test\n", "api/.gitignore": "*.pem"}
    write_files(court.root, files | dict.fromkeys(("web/.env.test", "api/a.pem"), "KEY=dummy"))
    for tracked in ("git ls-files | xargs cat", "git ls-files ':!*.md' | xargs grep KEY"):
        assert "`web/.env.test`" in court.shell(tracked).reason
    assert court.shell("git ls-files api src | xargs cat").do == "allow"
    (court.root / "api/a.pem").unlink()
    assert court.shell("rg --files | xargs head").do == "allow"
    assert court.shell("rg --files --hidden web | xargs head").do == "ask"


def test_two_stars_reach_any_depth(shop):
    assert "`deploy/live/site.pem`" in shop.shell("cat **/s*").reason
    assert "site.pem" in shop.shell("cmd /c 'for /r %f in (s*) do type %f'").reason
    assert shop.shell("cat **/*.py").do == "allow"


@pytest.mark.parametrize(
    ("shell", "text", "harmless"),
    [
        ("bash", "cp -r config ../other/a", "cp -r src ../other/a"),
        ("bash", "tar c ../other", "tar c ../other --exclude .env"),
        ("bash", "grep -r KEY ../other", "grep -r TODO ../other"),
        ("powershell", "Copy-Item . ..\\other\\a -Recurse", "Copy-Item src ..\\other\\a -Recurse"),
        ("powershell", "robocopy deploy ..\\other /E", "robocopy deploy ..\\other /E /XD live"),
        ("powershell", "xcopy deploy ..\\other /s", "xcopy deploy ..\\other"),
    ],
)
def test_always_allow_for_another_folder_does_not_cover_secrets(shop, shell, text, harmless):
    remembered = [each.key for each in shop.file("../other/notes.txt", write=True).allowances]
    assert shop.shell(text, remembered, shell=shell).rule == "Secret files"
    assert shop.shell(harmless, remembered, shell=shell).rule == "Always allow"
