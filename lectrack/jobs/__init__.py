"""The queue and its leases, attempts and their child process, nights, and what a failure means."""
