"""`init`: setting a project up. `project.py` leads; the others each work out one part."""
