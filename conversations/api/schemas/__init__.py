"""What the OpenAPI document says of each body. Services do the validating, and `shapes` makes the JSON."""
