"""Checkpoints of the turns that can edit the user's checkout, and taking a turn back."""
