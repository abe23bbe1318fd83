"""The reader, MCP over HTTP, and exports."""
