"""Win shares with the luck taken out."""
