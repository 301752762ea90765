"""Running agents: one `Session` for each, with a terminal driver or a headless driver."""
