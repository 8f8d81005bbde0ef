"""Accepting replies and notifications, and recording what Meta says of them."""
