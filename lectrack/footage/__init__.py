"""What a lecture's files say besides the track: the best view, the class time, the panorama."""
