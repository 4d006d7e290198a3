"""Time and memory of reading ECB+, at its own size and at ten times that, in four formats.

Each reading has a process of its own, so that its peak memory is its own. ECB+ is found as in any
study: under COREFLAB_DATA, or else by download.
"""

import resource
import sys
import time
import warnings
import zipfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from coreflab.corpus import read_corpus, write_corpus
from coreflab.corpus.ecbplus import SENTENCES_FILE
from coreflab.corpus.io.sources import source_files
from coreflab.corpus.loading import locate_corpus
from coreflab.errors import CoreflabWarning
from coreflab.progress import tqdm

FACTOR = 10
FORMATS = {"CAT XML, zipped": "zip", "native": "jsonl", "CoNLL": "conll", "CSV": "csv"}


def write_copies(folder: Path, copies: int) -> None:
    """ECB+ `copies` times over in each format. Copies have topics and chains of their own."""
    with (
        source_files(locate_corpus("ecbplus")) as files,
        zipfile.ZipFile(folder / f"{copies}.zip", "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        prefixes = [f"{copy}0" if copy else "" for copy in range(copies)]
        for file in files:
            data = file.data()
            if file.suffix == ".xml":
                for prefix in prefixes:
                    topic, rest = file.name.name.split("_")
                    name = f"{prefix}{topic.zfill(2)}_{rest}"
                    archive.writestr(name, data.replace(b'note="', f'note="{prefix}'.encode()))
            elif file.name.name == SENTENCES_FILE:
                rows = [row.split(",", 1) for row in data.decode().splitlines()[1:]]
                lines = [f"{p}{topic.zfill(2)},{rest}" for p in prefixes for topic, rest in rows]
                archive.writestr(SENTENCES_FILE, "\n".join(lines))
    corpus = read_corpus(folder / f"{copies}.zip")
    with warnings.catch_warnings(action="ignore", category=CoreflabWarning):
        for suffix in list(FORMATS.values())[1:]:
            write_corpus(corpus, folder / f"{copies}.{suffix}")


def measure(path: Path) -> tuple[int, float, float]:
    """Mentions read, CPU seconds, and the megabytes by which the process grew at its peak."""
    before, start = psutil.Process().memory_info().rss, time.process_time()
    corpus = read_corpus(path)
    seconds = time.process_time() - start
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return len(corpus.mentions()), seconds, (peak - before) / 1e6


def main() -> None:
    rows = []
    # Writing is done in the pool too: a child's recorded peak starts at its parent's.
    with (
        TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        for copies in tqdm((1, FACTOR), "Writing the corpora", leave=False):
            pool.submit(write_copies, Path(scratch), copies).result()
        for name, suffix in tqdm(FORMATS.items(), "Reading", leave=False):
            (mentions, seconds, memory), (more, longer, larger) = (
                pool.submit(measure, Path(scratch, f"{copies}.{suffix}")).result()
                for copies in (1, FACTOR)
            )
            rows.append(
                f"| {name} | {mentions:,} | {seconds:.2f} | {memory:.0f} | {more / mentions:.1f} "
                f"| {longer / seconds:.1f} | {larger / memory:.1f} |"
            )
    print(
        f"| Format | Mentions | CPU seconds | Peak MB | Mentions at {FACTOR}x, ratio "
        f"| Time at {FACTOR}x, ratio | Memory at {FACTOR}x, ratio |"
    )
    print("|---|" + "---:|" * 6, *rows, sep="\n")


if __name__ == "__main__":
    main()
