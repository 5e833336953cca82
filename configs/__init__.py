"""Training presets and decks, as TOML files."""
