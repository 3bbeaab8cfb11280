"""From chapters to a web site: execution with papermill, then rendering with Jupyter Book."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
