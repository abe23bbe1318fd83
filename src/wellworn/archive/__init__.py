"""The redacted record of conversations, and the rules for writing it."""
