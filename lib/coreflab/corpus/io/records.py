"""JSON records with their line numbers, and checked access to their fields."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from itertools import chain, islice
from numbers import Integral, Real
from typing import Any

from coreflab.corpus.io import limits
from coreflab.corpus.io.problems import Problems, quote
from coreflab.corpus.io.reading import Malformed
from coreflab.corpus.io.sources import SourceFile

Record = dict[str, Any]

_START = re.compile(r'\s*\[?\s*(?=\{\s*")')
_FIRST_RECORD_BYTES = 2**24
_BETWEEN = re.compile(r"[\s\ufeff,]*")
_NEXT_RECORD = re.compile(r"\n(?=\{)")
_SURROGATE = re.compile("[\ud800-\udfff]")


class _Number(Decimal):
    """A number with a point, kept exact: as a float, two long ids could become one."""

    def __repr__(self) -> str:
        return str(self)


def _without_repeats(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise Malformed(f"the key {quote(key)} occurs twice in one object. Keep one.")
            seen.add(key)
    return record


# NaN is how pandas and Python write a missing value.
_DECODER = json.JSONDecoder(
    parse_float=_Number, parse_constant=lambda _: None, object_pairs_hook=_without_repeats
)


def is_json(file: SourceFile) -> bool:
    return _START.match(file.head) is not None


def first_record(file: SourceFile) -> Record:
    """The record by which a file's layout is told; an empty one if it is broken or very long."""
    return next(leading_records(file), {})


def leading_records(file: SourceFile) -> Iterator[Record]:
    """The whole records at the start of a file: those in its head, or else the first alone."""
    found = list(_whole_records(file.head))
    if not found and file.size > len(file.first_bytes):
        found = list(islice(_whole_records(file.longer_head(_FIRST_RECORD_BYTES)), 1))
    return iter(found)


def _whole_records(text: str) -> Iterator[Record]:
    between = _START.match(text)
    while between and text.startswith("{", between.end()):
        try:
            record, end = _DECODER.raw_decode(text, between.end())
        except (ValueError, ArithmeticError, RecursionError, Malformed):
            return
        yield record
        between = _BETWEEN.match(text, end)


def read_records(file: SourceFile, problems: Problems) -> Iterable[tuple[str, Record]]:
    """The place and content of each object in JSON Lines, or in one JSON array."""
    return file.progress(_records(file, problems), "record")


def _records(file: SourceFile, problems: Problems) -> Iterator[tuple[str, Record]]:
    text = file.text(problems)
    in_array = text.lstrip().startswith("[")
    position = text.index("[") + 1 if in_array else 0
    line, lines_counted_to, number = 1, 0, 0
    while True:
        between = _BETWEEN.match(text, position)
        position = between.end() if between else position
        line += text.count("\n", lines_counted_to, position)
        lines_counted_to = position
        if position == len(text):
            if in_array:
                problems.error(file.at(line), "the array is never closed. Is the file cut short?")
            return
        if in_array and text[position] == "]":
            in_array, position = False, position + 1
            continue
        number += 1
        place = f"{file.at(line)}, record {number}" if in_array else file.at(line)
        try:
            record, position = _DECODER.raw_decode(text, position)
        except (ValueError, ArithmeticError, RecursionError, Malformed) as error:
            # JSON Lines go on at the next record, but an array cannot be picked up again.
            following = None if in_array else _NEXT_RECORD.search(text, position)
            end = following.start() if following else len(text.rstrip())
            if isinstance(error, json.JSONDecodeError):
                stop = min(error.pos, end)
                column = stop - text.rfind("\n", 0, stop)
                fault_line = line + text.count("\n", position, stop)
                place = f"{file.at(fault_line)}, column {column}"
            problems.error(place, _cause(error))
            if following is None:
                return
            position = end
        else:
            if not isinstance(record, dict):
                problems.error(place, f"expected an object in braces, found {quote(record)}.")
            elif _is_too_deep(record):
                problems.error(place, _cause(RecursionError()))
            else:
                yield place, record


def _is_too_deep(record: Record) -> bool:
    """`meta` is no level, since writing a record moves its other values there."""
    values = [value for key, value in record.items() if key != "meta"]
    meta = record.get("meta")
    values += meta.values() if isinstance(meta, dict) else [meta]
    for _ in range(limits.NESTING):
        nested = [v.values() if type(v) is dict else v for v in values if type(v) in (dict, list)]
        if not nested:
            return False
        values = list(chain.from_iterable(nested))
    return True


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        return f"not valid JSON ({cause}). Mend it; if the file is cut short, copy it again."
    if isinstance(error, RecursionError):
        return f"the JSON is nested deeper than the limit of {limits.NESTING} levels. Flatten it."
    return str(error) if isinstance(error, Malformed) else "a number is too long. Quote it."


def required(record: Record, key: str) -> Any:
    if key not in record:
        raise Malformed(f'"{key}" is missing. Add it; the keys here are {quote(list(record))}.')
    if record[key] is None:
        raise Malformed(f'"{key}" is null or NaN. Give it a value.')
    return record[key]


def first_key(record: Record, keys: Iterable[str]) -> str | None:
    """The first of several names for one field under which the record has it."""
    return next((key for key in keys if key in record), None)


def holds_offsets(record: Record) -> bool:
    """Whether a record has spans in it: lists of numbers in a list, or objects with a `start`."""
    if type(record.get("start")) is int and type(record.get("end")) is int:
        return True
    pending = list(record.values())
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            if any("start" in key and type(item) is int for key, item in value.items()):
                return True
            pending += value.values()
        elif isinstance(value, list):
            if any(isinstance(item, list) and int in map(type, item) for item in value):
                return True
            pending += value
    return False


def as_text(value: Any, what: str) -> str:
    if not isinstance(value, str):
        raise Malformed(f"{what} must be text in quotes, not {quote(value)}.")
    if not value.isascii() and _SURROGATE.search(value):
        raise Malformed(f"{what} holds half of an emoji (a lone surrogate). Remove or mend it.")
    return value


def as_integer(value: Any, what: str) -> int:
    if type(value) is int:
        return value
    if isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,18}", value.strip()):
        return int(value)
    if isinstance(value, Decimal) and value.adjusted() < 100 and value == int(value):
        return int(value)
    raise Malformed(f"{what} must be a whole number, not {quote(value)}.")


def as_list(value: Any, what: str) -> list[Any]:
    if not isinstance(value, list):
        raise Malformed(f"{what} must be a list in square brackets, not {quote(value)}.")
    return value


def as_label(value: Any, what: str) -> str | None:
    """An id or a name: `12`, `12.0` and `"12"` are the same, and `""` is none."""
    if value is None:
        return None
    if type(value) is int:
        return str(value)
    if isinstance(value, Decimal):
        if value.adjusted() >= max(15, len(value.as_tuple().digits)):
            raise Malformed(
                f"{what} is {value}, a long number that was rounded, so the real id is lost. "
                "Export the ids again as text."
            )
        whole = value.adjusted() < 100 and value == int(value)
        return str(int(value)) if whole else str(value)
    label = unicodedata.normalize("NFC", as_text(value, what))
    return label if label.strip() else None


def as_plain(value: Any) -> Any:
    """A value that is only carried along, in the types that a JSON file in UTF-8 can hold."""
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        value = value.tolist()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {as_plain(str(key)): as_plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_plain(item) for item in value]
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return _SURROGATE.sub("\ufffd", text)
