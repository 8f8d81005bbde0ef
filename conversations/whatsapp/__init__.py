"""Meta's Cloud API: its client, its message formats and its errors. Nothing here imports a model."""
