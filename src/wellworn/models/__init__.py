"""Access to models: the local embedder, and language models once the user has chosen one."""
