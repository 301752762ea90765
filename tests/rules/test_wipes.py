"""Commands that wipe data ask, confined or not, and the card says what would be lost."""

import json

import pytest

from sweepspace_tui.rules.shell.table import rows
from tests.support.projects import write_files

WIPES = {
    "dropdb shop": "a whole database",
    "npx prisma migrate reset --force": "every table or row",
    "npx prisma db push --force-reset": "whatever data is in the way",
    "docker exec -i db psql -U a -c 'TRUNCATE users'": "every row of a table",
    "psql -f db/reset.sql": "`reset.sql` would delete a table",
    "psql -f db/all.sql": "`reset.sql` would delete a table",
    "cat db/reset.sql | docker compose exec -T db mysql shop": "delete a table",
    "redis-cli FLUSHALL": "every key",
    "terraform destroy": "cloud",
    "aws rds delete-db-instance --db-instance-identifier shop": "cloud",
    "kubectl exec db-0 -- dropdb shop": "a whole database",
    "heroku pg:reset": "cloud",
    "find . -name '*.py' -delete": "every file named `*.py`",
    "find . -name '*.py' | xargs rm": "every file named `*.py`",
    "npm run reset": "the script `reset`. `prisma migrate reset`",
    "cd db && yarn fresh": "the script `fresh`. It runs the script `reset`",
    "pnpm seed": "`reset.sql` would delete a table",
    "pnpm --filter @shop/api dev": "a whole database",
    "npm run dev -w packages/api": "a whole database",
    "yarn workspace @shop/api run dev": "a whole database",
    "composer setup": "the script `setup`",
    "make fresh": "the script `drop`. `dropdb`",
}
FREE = (
    *("npx prisma generate", "psql -f db/report.sql", "terraform plan", "make", "make test"),
    *("npm run build", "npm test", "npm run test:db", "npm run loop", "pnpm -F web dev"),
)
SCRIPTS = {
    "reset": "prisma migrate reset --force",
    "fresh": "npm run reset && npm run build",
    "preseed": "psql -f db/reset.sql",
    "build": "rm -rf dist && $BUILDER",
    "test:db": "npm run reset && vitest",
    "loop": "npm run loop",
}
MAKEFILE = """DROP := dropdb\r
.PHONY: all\r
all:\r
\tcc a.c\r
fresh: all drop\r
test: drop\r
drop:\r
\t@-$(DROP) \\\r
\t  $(NAME)\r
"""


@pytest.mark.parametrize("options", [(), ("--confined",)])
def test_the_card_says_what_would_be_lost(sweepspace, project, options):
    files = {
        "db/reset.sql": "\ufeffDROP TABLE users;\r\n",
        "db/all.sql": "\\i db/reset.sql\n",
        "db/report.sql": "-- Never drop table users\nselect 1;\n",
        "package.json": "\ufeff" + json.dumps({"scripts": SCRIPTS}),
        "packages/api/package.json": '{"name": "@shop/api", "scripts": {"dev": "dropdb shop"}}',
        "packages/web/package.json": '{"name": "web", "scripts": {"dev": "vite"}}',
        "composer.json": '{"scripts": {"setup": ["@php artisan migrate:fresh"]}}',
        "Makefile": MAKEFILE,
    }
    write_files(project, files)
    texts = [*WIPES, *FREE]
    lines = "".join(json.dumps({"intent": "shell", "text": text}) + "\n" for text in texts)
    done = sweepspace.run(project, "rules", "check", "--batch", *options, stdin=lines)
    for text, decision in zip(texts, map(json.loads, done.stdout.splitlines()), strict=True):
        assert (decision["do"], decision["safety"]) == (
            ("ask", True) if text in WIPES else ("allow", False)
        ), text
        assert WIPES.get(text, "") in decision["reason"], text


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        (r"& 'C:\Program Files\PostgreSQL\16\bin\dropdb.exe' shop", "Wiping data"),
        (r"py .\manage.py flush", "Wiping data"),
        ("npx.cmd prisma migrate reset --force", "Wiping data"),
        ("'DROP TABLE users' | psql shop", "Wiping data"),
        ("@'\nselect 1;\nTRUNCATE users;\n'@ | psql shop", "Wiping data"),
        ('cmd /c "php artisan migrate:fresh"', "Wiping data"),
        ("gci -Recurse -Filter *.py | Remove-Item", "Deleting folders"),
        ("gci . -r -Include *.py | % { Remove-Item $_.FullName }", "Deleting folders"),
        ("Get-Content schema.sql | psql shop", "Running commands in the project"),
        ("psql -c 'select 1'", "Running commands in the project"),
    ],
)
def test_in_powershell(plain_court, text, rule):
    assert plain_court.shell(text, shell="powershell").rule == rule


def test_an_allowed_wipe_can_reach_its_data(plain_court):
    assert plain_court.shell("docker volume rm db", confined=True).needs.machine
    assert plain_court.shell("docker exec db dropdb a", confined=True).needs.machine
    assert plain_court.shell("terraform destroy", confined=True).needs.credentials


def test_every_wipe_in_the_table_is_a_safety_ask_when_confined(plain_court):
    wiping = [row for row in rows() if "wipe" in str(row.get("is")) or "queries" in row]
    for row in wiping:
        for text in row["asks"]:
            assert plain_court.shell(text, shell=row.get("shell", "bash"), confined=True).safety
