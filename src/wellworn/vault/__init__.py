"""The curated half of the memory: Markdown entries in git, and the rules for writing them."""
