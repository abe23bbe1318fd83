"""Agents outside the editor that share the memory. They use only its public API."""
