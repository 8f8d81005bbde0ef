"""One conversation: its lock, its messages, its queue of outbound ones, and its state."""
