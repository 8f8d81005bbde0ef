"""The product's rules, as plain functions that every interface and worker calls, by topic."""
