"""The features that attach to a session, each written once for panes, bots and crew roles."""
