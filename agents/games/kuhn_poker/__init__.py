"""What a reader needs to know of Kuhn poker."""
