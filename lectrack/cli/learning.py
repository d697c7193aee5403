"""Commands that train and evaluate the networks."""

import typer

from lectrack.cli import evaluate, train

app = typer.Typer()
app.add_typer(train.app, name="train")
app.add_typer(evaluate.app)
