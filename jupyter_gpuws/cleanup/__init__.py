"""Finds caches and Trash, plans what may go, and deletes it. See docs/cleanup.md for the rules."""
