"""Backups, pruning, retention, and encrypting secrets under a new key."""
