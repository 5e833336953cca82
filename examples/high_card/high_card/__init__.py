"""High Card: each of two players sees one card, and may raise the stake once. The higher card wins."""
