"""What may happen: the gate, cards, trust, remembered answers, secrets and the action log."""
