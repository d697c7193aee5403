"""Reading recordings: frames, exact timestamps and cuts."""
