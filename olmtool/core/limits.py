"""Bounds on input, far above real use, that keep a bad file from exhausting the machine."""

MAX_FILE_BYTES = 256 * 1024 * 1024

MAX_NESTING = 128
"""Real CRDs reach about 40. Code that recurses over a document relies on this bound."""

MAX_ALIASED_VALUES = 500_000
"""Values that the aliases of one YAML file may expand to."""

MAX_LAYER_BYTES = 8 * 1024 * 1024 * 1024
"""One layer of an image, unpacked. It is streamed, so this bounds time rather than memory."""

MAX_LAYER_ENTRIES = 500_000

MAX_UNPACKED_BYTES = 1024 * 1024 * 1024
"""The files that are read from one image into memory."""
