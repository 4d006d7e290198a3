"""Working on the Dask cluster that a study or the resolver was given."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from coreflab.errors import CoreflabError, warn

if TYPE_CHECKING:
    from distributed import Client, WorkerPlugin

_CONNECT_SECONDS = 10


def connect(scheduler: str) -> "Client":
    from distributed import Client  # Dask is an extra

    try:
        return Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CoreflabError(
            f"Cannot reach a Dask scheduler at {scheduler}: {str(error).rstrip('.')}. Give the "
            "address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from error


@contextmanager
def cluster_with(plugin: "WorkerPlugin", scheduler: str) -> Iterator["Client"]:
    """A client of a cluster whose workers, later ones included, have `plugin` during the block."""
    with connect(scheduler) as client:
        try:
            client.register_plugin(plugin)
            if not client.nthreads():
                warn("The cluster has no workers yet. The work waits for them.")
            yield client
        except ImportError as error:
            raise CoreflabError(
                f"The cluster cannot load coreflab: {error}. Start the scheduler and the workers "
                "in an environment that has it."
            ) from error
        except (CancelledError, OSError) as error:
            raise CoreflabError(
                f"The Dask scheduler at {scheduler} has gone. The same command does what is left."
            ) from error
        finally:
            if client.status == "running":
                with suppress(OSError, ValueError):
                    client.unregister_worker_plugin(plugin.name)
