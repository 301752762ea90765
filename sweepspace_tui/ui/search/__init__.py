"""One search over all panes and conversations."""
