"""What is particular to Leduc poker among the bots."""
