"""What every other package builds on: errors, findings, YAML, versions, files, config."""
