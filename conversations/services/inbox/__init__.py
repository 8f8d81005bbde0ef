"""Finding and reading conversations, and what staff do with them other than replying."""
