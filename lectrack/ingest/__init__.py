"""Finding recordings, and what is known of them: platforms, manifests, path patterns and dates."""
