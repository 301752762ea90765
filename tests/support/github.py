"""As much of GitHub as the real `gh` asks for, on a Unix socket that its config names."""

import io
import json
import socketserver
import tempfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler

import pytest

from tests.support.projects import git, write_files
from tests.support.sealing import needs

URL = "http://github.localhost/shop/shop"
API = "http://api.github.localhost/repos/shop/shop/actions"


class Hub:
    def __init__(self, remote):
        self.remote = remote
        self.pull_requests, self.from_forks, self.runs = [], [], []
        self.log = ""
        self.issues = {}

    def add_issue(self, number, title, body, label=""):
        facts = {"number": number, "title": title, "body": body, "url": f"{URL}/issues/{number}"}
        self.issues[number] = facts | {"__typename": "Issue"}, label

    def add_run(self, commit, conclusion):
        number = len(self.runs) + 1
        status = "completed" if conclusion else "in_progress"
        facts = {"id": number, "workflow_id": 1, "jobs_url": f"{API}/runs/{number}/jobs"}
        when = {"created_at": "2026-01-01T00:00:00Z", "run_started_at": "2026-01-01T00:00:00Z"}
        self.runs.append(
            facts | when | {"head_sha": commit, "status": status, "conclusion": conclusion}
        )

    def graphql(self, query, variables):
        if "IssueByNumber" in query:
            issue = self.issues[variables["number"]][0]
            return {"repository": {"hasIssuesEnabled": True, "issue": issue}}
        if "IssueList" in query or "IssueSearch" in query:
            wanted = variables.get("query")
            nodes = [
                it
                for it, label in self.issues.values()
                if not wanted or f"label:{label} " in wanted
            ]
            found = {"nodes": nodes, "pageInfo": {"hasNextPage": False}}
            return {"repository": {"hasIssuesEnabled": True, "issues": found}, "search": found}
        if "createPullRequest" in query:
            self.pull_requests.append(variables["input"])
            return {"createPullRequest": {"pullRequest": {"id": "1", "url": f"{URL}/pull/1"}}}
        if "pullRequests" in query:
            nodes = [{"url": url, "isCrossRepository": True} for url in self.from_forks]
            nodes += [{"url": f"{URL}/pull/1"} for _ in self.pull_requests]
            return {"repository": {"pullRequests": {"totalCount": len(nodes), "nodes": nodes}}}
        repository = {"id": "1", "name": "shop", "owner": {"login": "shop"}}
        repository |= {"viewerPermission": "WRITE", "defaultBranchRef": {"name": "main"}}
        if "repo_000" in query:
            return {"viewer": {"login": "shop"}, "repo_000": repository}
        return {"repository": repository}

    def rest(self, path):
        workflow = {"id": 1, "name": "Tests"}
        match path.partition("?")[0].partition("/actions/")[2].split("/"):
            case ["workflows"]:
                return {"workflows": [workflow]}
            case ["workflows", _]:
                return workflow
            case ["runs"]:
                return {"total_count": len(self.runs), "workflow_runs": self.runs}
            case ["runs", number]:
                return self.runs[int(number) - 1]
            case ["runs", _, "jobs"]:
                failed = {"status": "completed", "conclusion": "failure"}
                step = {"name": "pytest", "number": 1, **failed}
                return {"jobs": [{"id": 1, "name": "linux", "steps": [step], **failed}]}
            case ["runs", _, "logs"]:
                archive = io.BytesIO()
                with zipfile.ZipFile(archive, "w") as logs:
                    logs.writestr("linux/1_pytest.txt", self.log)
                return archive.getvalue()
        return []


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(self.server.hub.rest(self.path))

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._send({"data": self.server.hub.graphql(asked["query"], asked.get("variables"))})

    def _send(self, answer):
        content = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(project, home, tmp_path, monkeypatch):
    """The project's `origin`. Pushes go to a bare repository, `hub.remote`."""
    needs("gh", "install GitHub's gh")
    remote = tmp_path / "remote.git"
    git(project, "init", "-q", "--bare", str(remote))
    git(project, "remote", "add", "origin", f"{URL}.git")
    git(project, "config", f"url.{remote}.pushInsteadOf", f"{URL}.git")
    git(project, "push", "-q", "origin", "main")
    for name, value in {"GH_HOST": "github.localhost", "GH_TOKEN": "dummy", "TMPDIR": home}.items():
        monkeypatch.setenv(name, str(value))
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        write_files(home, {".config/gh/config.yml": f"http_unix_socket: {folder}/s\n"})
        with socketserver.UnixStreamServer(f"{folder}/s", _Handler) as server:
            server.hub = Hub(remote)
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            yield server.hub
            server.shutdown()
