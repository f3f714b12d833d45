"""Tables as files: reading them as people save them, and writing them for people."""
