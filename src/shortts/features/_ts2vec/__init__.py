"""TS2Vec."""
