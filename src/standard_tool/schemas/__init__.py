"""Private: the path that every schema shares. The public names are in `standard_tool`."""
