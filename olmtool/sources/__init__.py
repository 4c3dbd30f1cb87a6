"""From what the user names on the command line to loaded values."""
