"""The Prefect tasks that the flows are made of, and the attempt at a job that they act on."""
