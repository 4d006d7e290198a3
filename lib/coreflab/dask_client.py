"""Reaching the Dask scheduler that a sweep or the resolver was given."""

from typing import TYPE_CHECKING

from coreflab.errors import CoreflabError

if TYPE_CHECKING:
    from distributed import Client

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
