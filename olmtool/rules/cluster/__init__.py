"""How a bundle bears on the cluster around it: its version, its upgrades and its nodes."""
