"""The public belief about each crush, which the `belief` network keeps by reading its own policy."""
