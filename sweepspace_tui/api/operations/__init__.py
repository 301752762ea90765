"""The operations, one module for each prefix: `pane.new` is in `pane.py`."""
