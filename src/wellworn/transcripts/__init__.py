"""A reader per source of conversations."""
