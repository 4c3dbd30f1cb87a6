"""`publish`: submitting a bundle to a hub. `submission.py` leads."""
