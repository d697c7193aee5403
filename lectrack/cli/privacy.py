"""Commands for opting out and in, retention, the audit log and programs' tokens."""

import sys
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lectrack.cli.options import Config
from lectrack.cli.tables import Out, Output, open_library, table_format, write_table
from lectrack.errors import InputError

if TYPE_CHECKING:
    from lectrack.queries.privacy import Loss
    from lectrack.storage.names import Label

NAMED = 20
"""How many lectures a question names."""

app, token = typer.Typer(), typer.Typer(no_args_is_help=True)
app.add_typer(
    token, name="token", description="Named tokens, with a role, for programs that use the API."
)

Name = Annotated[str | None, typer.Option(metavar="NAME")]
Lift = Annotated[bool, typer.Option("--lift", help="Take the name off the list.")]
List = Annotated[bool, typer.Option("--list", help="Show the list.")]


@app.command()
def exclude(
    teacher: Name = None,
    course: Name = None,
    room: Name = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    lift: Lift = False,
    show: List = False,
    config: Config = None,
) -> None:
    """Delete all results of a teacher, a course or a room, and track them no more."""
    from lectrack.flows.forgetting import forget_deleted
    from lectrack.queries.privacy import Privacy

    with open_library(config) as library:
        privacy = Privacy(library)
        if show:
            write_table(privacy.listed(), "table", None)
            return
        label, name = _one(teacher=teacher, course=course, room=room)
        if lift:
            privacy.lift(label, name)
            print(f"Lifted. The next night tracks the recordings of {name} that are still there.")
            return
        _tell(privacy.loss(label, name), label, name, library.names(label))
        if not (yes or typer.confirm("Delete this, and track none of these lectures from now on?")):
            raise typer.Exit(1)
        privacy.exclude(label, name)
        print(f"Excluded the {label} {name}.")
        forget_deleted(library.archive)


@app.command()
def opt_in(
    teacher: Name = None,
    course: Name = None,
    room: Name = None,
    lift: Lift = False,
    show: List = False,
    config: Config = None,
) -> None:
    """Put a teacher, course or room on the list of those who are tracked when opt_in is set."""
    from lectrack.queries.privacy import Privacy

    with open_library(config) as library:
        privacy = Privacy(library)
        if show:
            write_table(privacy.listed(tracked=True), "table", None)
        elif lift:
            privacy.lift(*_one(teacher=teacher, course=course, room=room), tracked=True)
            print("Taken off the list. What is stored stays; `lectrack exclude` deletes it.")
        else:
            privacy.opt_in(*_one(teacher=teacher, course=course, room=room))
            print("Opted in.")
        if not library.archive.settings.opt_in:
            print(
                "lectrack: everybody is tracked until the setting opt_in is true", file=sys.stderr
            )


@app.command()
def expire(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    config: Config = None,
) -> None:
    """Delete what has been kept for as long as the keep_* settings allow. Each night does too."""
    from lectrack.cli.job_table import printable
    from lectrack.flows.forgetting import forget_deleted
    from lectrack.jobs import retention

    with open_library(config) as library:
        due = retention.expiring(library.archive)
        lists = {
            "too old": due.old,
            "its recording is gone": due.without_recording,
            "its older corrections": due.reviewed,
        }
        lines = [f"{it.id}  {it.name}: {why}" for why, videos in lists.items() for it in videos]
        counts = {
            "previews and stills": len(due.previews),
            "entries of the audit log": due.audit_entries,
        }
        lines += [f"{what}: {count}" for what, count in counts.items() if count]
        if not dry_run:
            retention.expire(library.archive, due)
            forget_deleted(library.archive)
    heading = ("Would delete:" if dry_run else "Deleted:") if lines else "Nothing has expired."
    print(heading, *map(printable, lines), sep="\n")


@app.command()
def audit(
    teacher: Name = None, format: Output = None, out: Out = None, config: Config = None
) -> None:
    """List who watched, exported, corrected, excluded or deleted what, the newest first."""
    from lectrack.queries.privacy import Privacy

    with open_library(config) as library:
        write_table(Privacy(library).log(teacher), table_format(format, out), out)


@app.command()
def teacher_data(
    teacher: Annotated[str, typer.Argument(help="The teacher's name.")],
    out: Annotated[Path, typer.Option(help="The ZIP to write.")] = Path("teacher-data.zip"),
    config: Config = None,
) -> None:
    """Save all that is held about one teacher."""
    from lectrack.formats.exports import replacing
    from lectrack.queries.privacy import Privacy

    with open_library(config) as library, replacing(out) as draft:
        Privacy(library).write_teacher_data(teacher, draft)
        count = library.select(teacher=teacher).count()
    print(f"Wrote {out}. Lectures: {count}.", file=sys.stderr)


@token.command()
def create(
    name: Annotated[str, typer.Argument(help="What the audit log calls it.")],
    role: Annotated[Literal["administrator", "researcher", "teacher", "monitor"], typer.Option()],
    teacher: Annotated[str | None, typer.Option(help="teacher: their name.")] = None,
    course: Annotated[
        list[str] | None, typer.Option(help="researcher: a course, or *. Repeat it.")
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(help="researcher: a column of the manifest.")
    ] = None,
    video: Annotated[bool, typer.Option("--video", help="researcher: may watch.")] = False,
    days: Annotated[
        int | None, typer.Option(min=1, max=36_500, help="It ends after so many.")
    ] = None,
    config: Config = None,
) -> None:
    """Print a new token. It cannot be shown again."""
    from pydantic import ValidationError

    from lectrack.settings.toml import first_fault
    from lectrack.settings.web import Grant
    from lectrack.storage.credentials import create_token

    try:
        grant = Grant(
            role=role,
            teacher=teacher,
            courses=tuple(course or ()),
            video=video,
            columns=tuple(column or ()),
        )
    except ValidationError as error:
        raise InputError(first_fault(error)[1]) from None
    with open_library(config) as library:
        print(create_token(library.archive.catalog, name, grant, timedelta(days) if days else None))
        library.record("granted", f"the role {role} to the token {name}")


@token.command("list")
def list_tokens(config: Config = None) -> None:
    """Show each token's name and role."""
    from lectrack.storage.credentials import tokens

    with open_library(config) as library:
        found = tokens(library.archive.catalog)
    for it in found:
        grant = ", ".join(f"{name} {value}" for name, value in it.details.items() if value)
        print(
            f"{it.name}: {grant}" + (f", until {it.expires_at:%Y-%m-%d}" if it.expires_at else "")
        )
    if not found:
        print("There are no tokens.")


@token.command()
def revoke(name: str, config: Config = None) -> None:
    """End a token, at once."""
    from lectrack.storage.credentials import revoke_token

    with open_library(config) as library:
        revoke_token(library.archive.catalog, name)
        library.record("revoked", f"the token {name}")
    print(f"Revoked {name}.")


def _one(teacher: str | None, course: str | None, room: str | None) -> tuple[Label, str]:
    names: dict[Label, str | None] = {"teacher": teacher, "course": course, "room": room}
    if len(given := [(label, it) for label, it in names.items() if it is not None]) != 1:
        raise InputError("give one of --teacher, --course and --room; or --list")
    return given[0]


def _tell(loss: Loss, label: str, name: str, known: list[str]) -> None:
    from lectrack.cli.job_table import printable
    from lectrack.settings.toml import suggestion

    if not loss.lectures:
        print(f"No stored lecture has the {label} {name}{suggestion(name, known) or '.'}")
        return
    print(
        f"This deletes the tracks, figures, truth and previews of {loss.lectures} lectures "
        f"({loss.co_taught} co-taught), and {loss.corrections} corrections and confirmations:"
    )
    print(*(f"  {printable(it)}" for it in loss.names[:NAMED]), sep="\n")
    if loss.lectures > NAMED:
        print(f"  and {loss.lectures - NAMED} more")
