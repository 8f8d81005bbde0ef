"""Whether the installation and its numbers work: the checks behind `doctor`, and workers' heartbeats."""
