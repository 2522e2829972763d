"""Private: tools and toolsets. The public names are in `standard_tool`."""
