"""The coding agents that Wellworn plugs into."""
