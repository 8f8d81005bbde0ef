"""Posts events to companies' endpoints, with retries."""
