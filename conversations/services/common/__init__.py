"""The few things that every other topic needs."""
