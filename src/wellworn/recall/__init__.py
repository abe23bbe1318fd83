"""Finding the right thing: the index, the ranker, and what may be said."""
