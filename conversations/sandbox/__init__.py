"""A stand-in for Meta's Cloud API, for tests and the demo. It shares no code with the product."""
