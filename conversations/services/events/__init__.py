"""Events for API clients and open panels: emitting them, the feed, and the endpoints that get them."""
