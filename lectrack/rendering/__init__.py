"""Pictures and videos made from a recording: overlay, reframed view, preview and stills."""
