"""The user's Docker engine, as `DOCKER_HOST` or the current context names it. All of it blocks."""

import hashlib
import io
import re
import tarfile
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath

import docker
from docker.errors import DockerException, NotFound

from sweepspace_tui.core.errors import UserError
from sweepspace_tui.core.text import one_line

_FIRST_ANSWER_SECONDS = 10
_ANSWER_SECONDS = 900
_STEP = re.compile(r"(?i)step (\d+)/(\d+)")
_CHATTER = re.compile(r"(?i)\s*($|step \d|--->|removing intermediate)")
_COLOUR = re.compile(r"\x1b\[\d*m")
_LINES_OF_A_FAILURE, _LINE = 3, 200


@contextmanager
def docker_errors() -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        # The SDK lets through those of urllib3, of a named pipe and of a credential helper.
        said = getattr(error, "explanation", None) or error
        raise UserError(f"Docker failed: {one_line(str(said))}") from error


class Engine:
    def __init__(self, api: docker.APIClient) -> None:
        self.api = api

    @classmethod
    def find(cls) -> "Engine | None":
        """The user's engine. None unless it answers and runs Linux containers."""
        with suppress(UserError), docker_errors():
            api = docker.from_env(timeout=_FIRST_ANSWER_SECONDS, use_ssh_client=True).api
            if api.version().get("Os") == "linux":
                api.timeout = _ANSWER_SECONDS
                return cls(api)
            api.close()
        return None

    def has(self, image: str) -> bool:
        with docker_errors(), suppress(NotFound):
            return bool(self.api.inspect_image(image))  # type: ignore[no-untyped-call]
        return False

    def image(
        self,
        name: str,
        dockerfile: bytes,
        abandoned: threading.Event,
        files: Mapping[str, bytes] | None = None,
        on_step: Callable[[int, int], object] = lambda step, steps: None,
    ) -> str:
        """Returns the name of an image, built once for each Dockerfile and `files`."""
        context = {"Dockerfile": dockerfile, **(files or {})}
        image = f"{name}:{hashlib.sha256(b''.join(context.values())).hexdigest()[:12]}"
        if not self.has(image):
            said = deque[str](maxlen=_LINES_OF_A_FAILURE)
            with docker_errors():
                for news in self.api.build(
                    fileobj=as_tar(context, {}),
                    custom_context=True,
                    tag=image,
                    forcerm=True,
                    decode=True,
                ):
                    if abandoned.is_set():
                        raise UserError(f"The build of {name} was stopped.")
                    if failure := news.get("errorDetail"):
                        # Its message gives only a command's exit status. The cause came before.
                        why = [*said, failure.get("message", "")[-_LINE:]]
                        raise UserError(f"Docker cannot build {name}: {one_line(' '.join(why))}")
                    lines = _COLOUR.sub("", news.get("stream", "")).splitlines()
                    said += [line[:_LINE] for line in lines if not _CHATTER.match(line)]
                    if step := _STEP.match(news.get("stream", "")):
                        on_step(int(step[1]), int(step[2]))
        return image

    def save(self, container: str, image: str, *, keep: int) -> None:
        """Makes an image of a container. The `keep` newest of its repository stay."""
        repository, _, tag = image.rpartition(":")
        with docker_errors():
            # A paused container would miss its heartbeats.
            self.api.commit(container, repository, tag, pause=False)
        self.keep_newest(repository, keep)

    def keep_newest(self, repository: str, number: int) -> None:
        """Removes all but the newest images of a repository. One that is in use stays."""
        with docker_errors():
            images = sorted(self.api.images(repository), key=lambda image: -image["Created"])
        for image in images[number:]:
            with suppress(DockerException):
                self.api.remove_image(image["Id"])

    def close(self) -> None:
        self.api.close()


def as_tar(files: Mapping[str, bytes], links: Mapping[str, str]) -> io.BytesIO:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        # Some engines make a folder that is only implied private to root.
        for folder in sorted({it for name in files for it in PurePosixPath(name).parents[:-1]}):
            entry = tarfile.TarInfo(str(folder).lstrip("/"))
            entry.type, entry.mode = tarfile.DIRTYPE, 0o755
            archive.addfile(entry)
        for name, target in links.items():
            entry = tarfile.TarInfo(name.lstrip("/"))
            entry.type, entry.linkname = tarfile.SYMTYPE, target
            archive.addfile(entry)
        for name, content in files.items():
            entry = tarfile.TarInfo(name.lstrip("/"))
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    packed.seek(0)
    return packed
