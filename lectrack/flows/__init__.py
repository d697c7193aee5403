"""The Prefect flows: one video, the queue, and the nightly run.

Prefect reads its settings when it is imported, so import a flow inside `commands.connected`.
"""
