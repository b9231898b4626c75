"""The report: one HTML page with what a reviewer of a model asks for."""
