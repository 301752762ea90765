"""What the control socket answers, one module for each command."""
