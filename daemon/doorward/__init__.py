"""doorward watches a site's own cameras for the people on its watch list."""
