"""Message templates: writing them, syncing them with Meta, and filling them in."""
