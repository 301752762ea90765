"""What a host offers its callers: typed operations and one event stream."""
