"""All that is known of what earlier releases stored. The rest of the package knows one format."""
