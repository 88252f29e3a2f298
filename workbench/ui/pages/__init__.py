"""HTML for results and tabs. No widgets."""
