"""What is worked out from all of a lecture's files: the view to track, and when the class ran."""
