"""What every layer needs: the home folder, config, databases, terms, dates, secrets and projects."""
