"""How Sweepspace marks what it makes in an engine, in order to find it again."""

LABEL = "ai.sweepspace"
MACHINE_LABEL = f"{LABEL}.machine"

COMPUTER_IMAGE = "sweepspace-computer"
SANDBOX_IMAGE = "sweepspace-sandbox"
INSTALL_IMAGES = "sweepspace-install/"
"""A project's name follows."""
