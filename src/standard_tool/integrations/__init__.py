"""One module per framework or protocol, each behind the extra of its name."""
