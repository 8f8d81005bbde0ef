"""Exporting and erasing all that a company holds on one customer."""
