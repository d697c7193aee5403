"""What lectrack asks of the Prefect server, apart from running flows."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

import httpx
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas import FlowRun, StateType
from prefect.client.schemas.filters import ArtifactFilter, FlowRunFilter, TaskRunFilter
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import ObjectNotFound
from prefect.states import Crashed

from lectrack.storage.errors import Unavailable

NIGHTLY_FLOW = "nightly"
WORK_FLOW = "work"
NIGHT_ARTIFACT = "lectrack-night"
KEPT_RUNS = 50
"""The flow runs that a temporary server keeps. One of a lecture takes about 5 MB."""
LONGEST_RUN = timedelta(days=7)
"""A flow run that has not ended after this long was killed."""


def video_tag(video_id: str) -> str:
    return f"video:{video_id}"


@contextmanager
def prefect_client() -> Iterator[SyncPrefectClient]:
    with get_client(sync_client=True) as client:
        try:
            yield client
        except httpx.HTTPError as error:
            server = client.api_url.copy_with(userinfo=b"")
            cause = f"status {error.response.status_code}" if hasattr(error, "response") else error
            raise Unavailable(f"cannot use the Prefect server {server}: {cause}") from None


def check_server() -> None:
    with prefect_client() as client:
        client.read_flow_runs(limit=1)


def call_workers(pool: str, jobs: int) -> bool:
    """Have a `work` run waiting for each worker that could take one of `jobs`.

    Says whether the pool has a worker at all. Each run calls again when it takes a job, so the
    pool fills up to its workers' limits.
    """
    with prefect_client() as client:
        try:
            deployment = client.read_deployment_by_name(f"{WORK_FLOW}/{pool}")
        except ObjectNotFound:
            return False
        online = _online(client, pool)
        waiting = _runs(client, StateType.SCHEDULED, deployment_id={"any_": [deployment.id]})
        for _ in range(min(jobs, max(online, 1)) - len(waiting)):
            client.create_flow_run_from_deployment(deployment.id)
        return online > 0


def pool_status(pool: str) -> str:
    with prefect_client() as client:
        try:
            client.read_deployment_by_name(f"{NIGHTLY_FLOW}/{pool}")
        except ObjectNotFound:
            return "the server answers; nothing is scheduled until you run `lectrack schedule`"
        online = _online(client, pool)
    if not online:
        raise Unavailable(f"the pool {pool} has a schedule and no worker; run `lectrack worker`")
    return f"the server answers; the pool {pool} has a schedule, and workers online: {online}"


def mark_crashed(video_id: str) -> None:
    """End the flow runs of a video's dead workers, which Prefect would show as running for ever."""
    with prefect_client() as client:
        for run in _runs(client, StateType.RUNNING, tags={"all_": [video_tag(video_id)]}):
            client.set_flow_run_state(run.id, Crashed(message="Its lease ran out."), force=True)


def forget(video_ids: Sequence[str]) -> None:
    """Delete their flow runs, task runs and logs, and the summaries that may name them."""
    with prefect_client() as client:
        for video_id in video_ids:
            tagged = {"all_": [video_tag(video_id)]}
            while runs := _runs(client, None, tags=tagged):
                for run in runs:
                    with suppress(ObjectNotFound):
                        client.delete_flow_run(run.id)
            # The flow that called them has a task run for each.
            for task in client.read_task_runs(
                task_run_filter=TaskRunFilter.model_validate({"tags": tagged})
            ):
                with suppress(ObjectNotFound):
                    client.delete_task_run(task.id)
        nights = ArtifactFilter.model_validate({"key": {"any_": [NIGHT_ARTIFACT]}})
        while artifacts := client.read_artifacts(artifact_filter=nights):
            for artifact in artifacts:
                with suppress(ObjectNotFound):
                    client.delete_artifact(artifact.id)


def prune_runs() -> None:
    """Delete all but the latest flow runs. A lasting server has a service of its own for this."""
    with prefect_client() as client:
        for run in client.read_flow_runs(sort=FlowRunSort.START_TIME_DESC, offset=KEPT_RUNS):
            if run.end_time or (run.created and datetime.now(UTC) - run.created > LONGEST_RUN):
                with suppress(ObjectNotFound):
                    client.delete_flow_run(run.id)


def _online(client: SyncPrefectClient, pool: str) -> int:
    return sum(worker.status == "ONLINE" for worker in client.read_workers_for_work_pool(pool))


def _runs(client: SyncPrefectClient, state: StateType | None, **filters: object) -> list[FlowRun]:
    wanted = {"state": state and {"type": {"any_": [state]}}, **filters}
    return client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(wanted))
