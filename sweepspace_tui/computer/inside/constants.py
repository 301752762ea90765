"""The paths and sizes that the host and the programs on a computer agree on."""

HOME = "/home/bot"
PROJECT = f"{HOME}/project"
WIDTH, HEIGHT = 1280, 800
DISPLAY = ":1"
BOTS_DISPLAY_KEY = "/tmp/.bot-xauthority"
DOWNLOADS = "/tmp/downloads"
