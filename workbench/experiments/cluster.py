"""Runs independent jobs on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Generator, Mapping
from concurrent.futures import CancelledError
from typing import TypeVar

from workbench.system.folders import version
from workbench.system.limits import limits
from workbench.system.progress import ProgressMonitor
from workbench.system.threads import ThreadPool, as_done

Key = TypeVar("Key")
Task = TypeVar("Task")
Result = TypeVar("Result")

_MOST_THREADS = 8
_SECONDS_TO_CONNECT, _SECONDS_WITHOUT_WORKERS = 10, 30


def spread(
    work: Callable[[Task, ProgressMonitor | None], Result],
    tasks: Mapping[Key, Task],
    scheduler: str | None,
    needs_a_card: bool,
) -> Generator[tuple[Key, Result | Exception], None, None]:
    """Each job's result as it ends, or what it raised. Closing the generator stops the rest."""
    return _on_a_cluster(work, tasks, scheduler, needs_a_card) if scheduler else _here(work, tasks)


def _here(
    work: Callable[[Task, ProgressMonitor | None], Result], tasks: Mapping[Key, Task]
) -> Generator[tuple[Key, Result | Exception], None, None]:
    with ThreadPool(_MOST_THREADS) as pool:
        keys = {pool.submit(work, task, pool.monitor): key for key, task in tasks.items()}
        for future in as_done(keys, pool.monitor):
            yield keys[future], error if isinstance(error := future.exception(), Exception) else future.result()


def _on_a_cluster(
    work: Callable[[Task, ProgressMonitor | None], Result], tasks: Mapping[Key, Task], address: str, needs_a_card: bool
) -> Generator[tuple[Key, Result | Exception], None, None]:
    """Run the tasks on Dask, which gives a lost worker's jobs to the others."""
    try:
        import distributed
    except ImportError:
        raise ValueError('--scheduler needs Dask: pip install ".[cluster]", here and on every worker.') from None
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise ValueError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            releases = client.run(version)
        except Exception as error:
            raise ValueError(f"A worker at {address} cannot run the workbench: {error}") from None
        if others := {each for each in releases.values() if each != version()}:
            raise ValueError(f"This is workbench {version()}, but a worker at {address} has {min(others)}.")
        if not releases:
            raise ValueError(f"The scheduler at {address} has no workers.")
        workers = client.scheduler_info(n_workers=-1)["workers"].values()
        resources = {"GPU": 1} if needs_a_card and any("GPU" in each["resources"] for each in workers) else None
        keys = {
            client.submit(_within, vars(limits), work, task, pure=False, resources=resources): key
            for key, task in tasks.items()
        }
        while keys:
            try:
                done = distributed.wait(list(keys), _SECONDS_WITHOUT_WORKERS, return_when="FIRST_COMPLETED").done
            except CancelledError:
                raise OSError(f"The scheduler at {address} has gone.") from None
            except TimeoutError:
                if client.status != "running" or not client.nthreads():
                    raise OSError(f"The cluster at {address} has no workers left.") from None
                continue
            for future in done:
                if future.cancelled():
                    raise OSError(f"The scheduler at {address} has gone.")
                try:
                    result = future.result()
                except Exception as error:
                    result = error
                yield keys.pop(future), result


def _within(
    senders_limits: dict[str, int], work: Callable[[Task, ProgressMonitor | None], Result], task: Task
) -> Result:
    vars(limits).update(senders_limits)
    return work(task, None)
