"""`python -m coreflab.cli.open_browser PORT ADDRESS` opens the address once its server is up."""

import socket
import sys
import time
import webbrowser

from coreflab.cli.servers import LOOPBACK

_PATIENCE_SECONDS = 120

if __name__ == "__main__":
    port, address = int(sys.argv[1]), sys.argv[2]
    for _ in range(_PATIENCE_SECONDS):
        with socket.socket() as probe:
            if probe.connect_ex((LOOPBACK, port)) == 0:
                webbrowser.open(address)
                break
        time.sleep(1)
