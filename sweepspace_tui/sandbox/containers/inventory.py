"""How Sweepspace marks what it makes in a Docker engine, and finds it again. All of it blocks."""

import re

from sweepspace_tui.sandbox.containers.engine import Engine, docker_errors

LABEL = "ai.sweepspace"
MACHINE_LABEL = f"{LABEL}.machine"

COMPUTER_IMAGE = "sweepspace-computer"
SANDBOX_IMAGE = "sweepspace-sandbox"
INSTALL_IMAGES = "sweepspace-install/"
"""A project's name follows."""


_OUR_IMAGE = re.compile(rf"({SANDBOX_IMAGE}|{COMPUTER_IMAGE}|{INSTALL_IMAGES}[\w-]+):[\w.-]+")


def images(engine: Engine) -> list[str]:
    """Our images, newest first, so that each comes before the one that it was built on."""
    with docker_errors():
        found = sorted(engine.api.images(), key=lambda image: -image["Created"])
    return [tag for image in found for tag in image["RepoTags"] or () if _OUR_IMAGE.fullmatch(tag)]


def volumes(engine: Engine) -> list[str]:
    with docker_errors():
        return [each["Name"] for each in engine.api.volumes({"label": LABEL})["Volumes"] or ()]


def remove_image(engine: Engine, image: str) -> None:
    with docker_errors():
        engine.api.remove_image(image)


def remove_volume(engine: Engine, volume: str) -> None:
    with docker_errors():
        engine.api.remove_volume(volume)
