"""Database helpers for the hot paths, the connection pool, and our PostgreSQL backend."""
