"""Running the rules on sources, and reporting. `diff`, `publish` and `release` use it too."""
