"""Publishing trained models: `python -m tools.zoo --help`."""
