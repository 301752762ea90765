"""Containers on a local or remote Docker engine. The slow SDK is imported at first use."""
