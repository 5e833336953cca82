"""The standard test."""
