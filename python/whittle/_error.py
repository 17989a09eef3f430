class Error(RuntimeError):
    """A failure of the tools or the runtime, with the text that the `whittle` command prints for it."""
