"""One timed case of resolver.py, on whichever release of the library is on the path.

It takes `resolve`'s options and the texts as JSON on stdin, and prints the seconds as JSON.
"""

import json
import sys
import time
from functools import cache

from torch import nn

from coreflab.resolve import api, resolve

WARM_UP = ["A strong earthquake struck Chile on Tuesday.", "A quake hit Chile on Tuesday."]


class EncoderClock:
    """The seconds spent inside modules of transformers: whole encoders, or single layers."""

    def __init__(self) -> None:
        self.seconds, self._depth, self._start = 0.0, 0, 0.0
        nn.modules.module.register_module_forward_pre_hook(self._enter)
        nn.modules.module.register_module_forward_hook(self._leave)

    def _enter(self, module: nn.Module, *_: object) -> None:
        if type(module).__module__.startswith("transformers."):
            self._depth += 1
            if self._depth == 1:
                self._start = time.perf_counter()

    def _leave(self, module: nn.Module, *_: object) -> None:
        if type(module).__module__.startswith("transformers."):
            self._depth -= 1
            if self._depth == 0:
                self.seconds += time.perf_counter() - self._start


def main() -> None:
    options, texts = json.load(sys.stdin)
    api.choose_resolver = cache(api.choose_resolver)  # so that the warm-up loads the model for both
    resolve(WARM_UP, **options)
    encoder, start, cpu_start = EncoderClock(), time.perf_counter(), time.process_time()
    resolve(texts, **options)
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    print(json.dumps({"seconds": seconds, "cpu": cpu_seconds, "encoder": encoder.seconds}))


if __name__ == "__main__":
    main()
