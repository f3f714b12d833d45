"""Pages and the subjects' API: parse, call one use case, format."""
