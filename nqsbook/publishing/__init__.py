"""From chapters to a web site: execution with papermill, then rendering with Jupyter Book."""
