"""Networks, their losses, and the runtime for each device."""
