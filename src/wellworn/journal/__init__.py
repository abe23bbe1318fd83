"""Growing the vault: writing entries, profiles, audits and the sweep."""
