"""Whether every user of every channel reaches the newest release, under both OLMs."""
