"""The Prefect tasks that the flows are made of, and what lectrack asks of the Prefect server."""
