"""Filling the vault from history: harvest candidate topics, curate them, stop at a plan, and only then write."""
