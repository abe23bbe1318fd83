"""The reader's pages. Each takes a visit, and gives a response."""
