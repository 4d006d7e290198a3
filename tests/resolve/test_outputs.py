"""No command loses a person's work: not by replacing a file, by a race, or by failing midway."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from typer.testing import CliRunner

from coreflab.cli import app
from coreflab.corpus import load_corpus, read_corpus, write_corpus
from coreflab.errors import CoreflabError
from coreflab.resolve import resolve
from coreflab.resolve.api import Request
from coreflab.resolve.read.analysis import Analyser
from resolved import files_in, rows_of, write_rows

pytestmark = pytest.mark.filterwarnings("ignore::coreflab.errors.CoreflabWarning")

DAILY = "tuesday.csv --add-to monday.jsonl -o monday.jsonl"
ALL = "--tables out --html out/page.html --suggest check.csv --suggest-rows 99"


@pytest.fixture
def refused(run, desk, monkeypatch):
    """Asserts that a command is refused before any model runs, and changes nothing."""

    def check(arguments, message):
        before = files_in(desk)
        with monkeypatch.context() as patch, pytest.raises(CoreflabError, match=message):
            patch.setattr(Request, "run", None)
            run(arguments)
        assert files_in(desk) == before

    return check


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tuesday.csv -o monday.jsonl", r"3 article\(s\) that would be lost.*--add-to.*--force"),
        ("empty.csv -o monday.jsonl --tables out", r"3 article\(s\)"),
        ("tuesday.csv --suggest monday.csv", "not as coreflab wrote it.*--force"),
        ("tuesday.csv -o monday.csv", "not as coreflab wrote it"),
        ("tuesday.csv --html monday.csv", "not as coreflab wrote it"),
        ("monday.csv -o sections.jsonl", "not as coreflab wrote it"),
        ("monday.csv --suggest check-without-kind.csv", "would be lost.*lacks some of the columns"),
        ("monday.csv --suggest week1.csv", "decisions that would be lost.*--corrections"),
        ("monday.csv --corrections check.xlsx --suggest check.xlsx", "written as CSV"),
        ("monday.csv -o new.jsonl --suggest-rows 9", "for the file of `--suggest`"),
        ("monday.csv --suggest check.xlsx --force", "written as CSV"),
        ("sections.jsonl -o sections.jsonl --force", "never overwritten"),
    ],
)
def test_what_would_lose_something_is_refused(refused, arguments, message):
    refused(arguments, message)


def test_a_folder_may_hold_its_tables_but_not_its_collection(run, refused, desk):
    (desk / "in").mkdir()
    shutil.copy("monday.csv", "in")
    refused("in -o in/all.jsonl", "among the input")
    for _ in range(2):
        run("in --tables in/out --suggest in/check.csv --html in/page.html")
        assert len(rows_of("in/out/articles.csv")) == 3


def test_force_replaces_a_collection_and_its_cache(run, desk):
    run("monday.csv -o monday.jsonl")
    run("tuesday.csv -o monday.jsonl --force")
    assert len(read_corpus("monday.jsonl").documents) == 2
    assert len(list(desk.glob("monday.jsonl.cache/*.npz"))) == 2


def test_a_write_protected_file_is_refused(refused, desk):
    (desk / "monday.jsonl").chmod(0o444)
    refused(DAILY, "write-protected")


@pytest.mark.parametrize("name", ["all.jsonl", "all.json", "all.conll", "all.conllu", "all.csv"])
def test_ones_own_output_is_written_again_but_not_over_other_articles(run, refused, desk, name):
    rows = rows_of("ids-monday.csv")
    rows[2]["text"] = 'Ferry crews in Oslo went on strike."We want more,"the union said.'
    write_rows("ids-monday.csv", rows)
    write_rows("ids-tuesday.csv", [*rows_of("ids-tuesday.csv"), rows[2]])  # the same three ids
    run(f"ids-monday.csv -o {name} {ALL}")
    first = files_in(desk)
    run(f"ids-monday.csv -o {name} {ALL}")
    assert files_in(desk) == first
    for output in (f"-o {name}", "--tables out", "--html out/page.html"):
        refused(f"ids-tuesday.csv {output}", r"article\(s\) that would be lost")


def test_a_collection_grows_and_is_corrected_in_place(run):
    run(f"monday.jsonl --corrections week1.csv -o monday.jsonl {ALL}")
    run(f"{DAILY} {ALL}")
    grown = read_corpus("monday.jsonl")
    assert (len(grown.documents), len(grown.decisions())) == (5, 1)
    assert [row["decision"] for row in rows_of("check.csv") if row["decision"]] == ["same"]


def test_decisions_are_not_replaced_by_a_fresh_run(run, refused):
    run("monday.jsonl --corrections week1.csv -o w1.jsonl")
    refused("monday.csv -o w1.jsonl", r"1 decision\(s\)")


@pytest.mark.parametrize("table", ["events", "articles"])
@pytest.mark.parametrize("note", ["column", "beside", "below"])
def test_a_note_in_a_table_is_not_lost(run, refused, desk, table, note):
    run("monday.csv --tables out")
    path = desk / "out" / f"{table}.csv"
    text = path.read_text()
    if note == "column":
        write_rows(path, [row | {"checked": "yes"} for row in rows_of(path)])
    else:
        path.write_text(f"{text.rstrip()},mine\n" if note == "beside" else f"{text}mine\n")
    refused("monday.csv --tables out", "'checked'" if note == "column" else "would be lost")


def test_a_key_that_was_added_to_a_collection_is_not_lost(run, refused, desk):
    path = desk / "monday.jsonl"
    records = list(map(json.loads, path.read_text().splitlines()))
    records[0]["remark"] = "Check this."
    path.write_text("\n".join(map(json.dumps, records)))
    refused("monday.csv -o monday.jsonl", "'remark'")
    run(DAILY)
    assert read_corpus(path).documents[0].meta == {"remark": "Check this."}
    path.write_text(path.read_text().replace('{"start"', '{"doubt": true, "start"', 1))
    refused(DAILY, "'doubt'")


def test_notes_on_undecided_rows_are_carried_over(run, refused, desk):
    run("monday.csv --suggest check.csv --suggest-rows 99")
    rows = [row | {"Ask Dana": ""} for row in rows_of("check.csv")]
    rows[2]["Ask Dana"] = "=unsure"
    write_rows("check.csv", rows)
    run("monday.csv --suggest check.csv --suggest-rows 99")
    again = rows_of("check.csv")
    assert len(again) == len(rows) and again[-1] == rows[2] | {"Ask Dana": "'=unsure"}
    (desk / "check.csv").write_text("My notes\n" + (desk / "check.csv").read_text("utf-8-sig"))
    refused("monday.csv --suggest check.csv", "would be lost")


def test_a_file_that_is_marked_during_the_work_is_not_replaced(run, desk, monkeypatch):
    work = Request.run

    def marking(*arguments, **options):
        shutil.copy("week1.csv", "check.csv")
        return work(*arguments, **options)

    monkeypatch.setattr(Request, "run", marking)
    with pytest.raises(CoreflabError, match="decisions that would be lost"):
        run("monday.csv --suggest check.csv -o new.jsonl")
    assert rows_of("check.csv") == rows_of("week1.csv") and not (desk / "new.jsonl").exists()


def convert(arguments):
    return CliRunner().invoke(app, f"convert {arguments}", catch_exceptions=False)


@pytest.mark.parametrize("suffix", ["jsonl", "conll", "conllu", "csv"])
def test_convert_keeps_to_the_same_rule(desk, suffix):
    write_corpus(load_corpus("sample"), "sample.jsonl")
    convert(f"sample.jsonl out.{suffix}")
    convert(f"sample.jsonl out.{suffix}")
    with pytest.raises(CoreflabError, match=r"50 article\(s\).*--force"):
        convert(f"monday.jsonl out.{suffix}")
    convert(f"monday.jsonl out.{suffix} --force")
    assert len(read_corpus(f"out.{suffix}").documents) == 3


def test_marked_mentions_are_not_replaced_by_bare_text(refused, desk):
    with pytest.raises(CoreflabError, match="marked mentions"):
        convert("monday.csv monday.jsonl")
    records = list(map(json.loads, (desk / "monday.jsonl").read_text().splitlines()))
    records[0]["mentions"] = [{"start": 9, "end": 19, "chain": "mine"}]
    (desk / "gold.jsonl").write_text("\n".join(map(json.dumps, records)))
    refused("monday.csv -o gold.jsonl", "marked mentions")
    refused("monday.jsonl --given ignore -o gold.jsonl", "marked mentions")
    convert("gold.jsonl gold.csv")
    refused("monday.csv -o gold.csv", "marked mentions")
    convert("gold.jsonl gold.conllu")
    for arguments in ("monday.jsonl gold.jsonl", "monday.csv gold.conllu"):
        with pytest.raises(CoreflabError, match="marked mentions"):
            convert(arguments)


def test_an_export_with_a_persons_mention_is_not_replaced(run, desk):
    record = json.loads((desk / "ferry.jsonl").read_text())
    (desk / "gold.jsonl").write_text(
        json.dumps(record | {"mentions": [{"start": 20, "end": 27, "chain": "c"}]})
    )
    convert("gold.jsonl gold.conll")
    with pytest.raises(CoreflabError, match="marked mentions"):
        run("ferry.csv -o gold.conll")
    run("gold.jsonl -o gold.jsonl")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Ask", "Asked", "'note'"),
        ('"t1"', '"Quake"', "'Quake'"),
        ('"event-1"', '"quake"', "chains"),
    ],
)
def test_an_edit_inside_a_collection_is_not_lost(run, refused, desk, old, new, message):
    write_rows("noted.csv", [row | {"note": "Ask"} for row in rows_of("monday.csv")])
    run("noted.csv -o n.jsonl")
    run("noted.csv -o n.jsonl")
    (desk / "n.jsonl").write_text((desk / "n.jsonl").read_text().replace(old, new))
    refused("noted.csv -o n.jsonl", message)
    run("tuesday.csv --add-to n.jsonl -o n.jsonl")
    assert new in (desk / "n.jsonl").read_text()


def test_the_daily_command_can_be_given_twice(run, desk):
    run(f"{DAILY} {ALL}")
    first = files_in(desk)
    run(f"{DAILY} {ALL}")
    assert files_in(desk) == first and len(rows_of("check.csv")) > 5


def test_an_older_decision_does_not_undo_a_change_of_mind(run, refused):
    run("monday.csv --corrections week1.csv -o a.jsonl --suggest check.csv")
    write_rows("again.csv", [row | {"decision": "different"} for row in rows_of("week1.csv")])
    run("a.jsonl --corrections again.csv -o a.jsonl")
    refused("monday.csv --corrections week1.csv -o a.jsonl", r"1 decision\(s\)")
    run("tuesday.csv --add-to a.jsonl -o a.jsonl --suggest check.csv")
    assert [decision.is_same for decision in read_corpus("a.jsonl").decisions()] == [False]


def test_only_kind_filters_and_kind_is_never_without_effect(desk):
    with pytest.raises(CoreflabError, match="--only-kind event"):
        convert("monday.jsonl events.conll --kind event")
    convert("monday.jsonl events.conll --only-kind event")
    events = len(read_corpus("monday.jsonl").mentions("event"))
    assert len(read_corpus("events.conll").mentions()) == events
    with pytest.raises(CoreflabError, match="no event mentions"):
        convert("events.conll back.jsonl --only-kind event")
    convert("events.conll back.jsonl --kind event --only-kind event")
    assert len(read_corpus("back.jsonl").mentions("event")) == events


def test_two_commands_on_one_collection_both_add(desk):
    command = [Path(sys.executable).with_name("coreflab"), "resolve", "--fast"]
    target = ["--add-to", "monday.jsonl", "-o", "monday.jsonl"]
    both = [subprocess.Popen([*command, name, *target]) for name in ("tuesday.csv", "ferry.csv")]
    assert [process.wait() for process in both] == [0, 0]
    assert len(read_corpus("monday.jsonl").documents) == 3 + 2 + 1


@pytest.fixture
def states(run, desk):
    """The files before the daily command and after it. The folder is left as it was before."""
    run(f"monday.jsonl {ALL}")
    old = files_in(desk)
    run(f"{DAILY} {ALL}")
    new = files_in(desk)
    assert sum(old[name] != new[name] for name in old) == 8
    restore(desk, old)
    return old, new


def restore(folder, state):
    for name, content in state.items():
        (folder / name).write_bytes(content)


def fail_at(patch, call, number, fault):
    """Let the `fault` happen in place of one call of an `os` function."""
    calls, real = count(), getattr(os, call)
    patch.setattr(os, call, lambda *a: fault() if next(calls) == number else real(*a))


@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_a_full_disk_at_any_write_leaves_the_old_state(run, desk, states, monkeypatch, call):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    old, new = states
    for number in range(8):
        with monkeypatch.context() as patch, pytest.raises(CoreflabError, match="No space left"):
            fail_at(patch, call, number, full)
            run(f"{DAILY} {ALL}")
        assert files_in(desk) == old and not list(desk.rglob("*.partial*"))
    run(f"{DAILY} {ALL}")
    assert files_in(desk) == new


@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_after_a_kill_at_any_write_the_command_can_be_repeated(
    run, desk, states, monkeypatch, call
):
    """The work is done here, and a forked process is killed while it writes."""
    from coreflab.cli.outputs import Outputs

    old, new = states
    write = Outputs.write

    def killed_while_writing(*arguments, **options):
        if (child := os.fork()) == 0:
            try:
                fail_at(monkeypatch, call, number, lambda: os.kill(os.getpid(), signal.SIGKILL))
                write(*arguments, **options)
            finally:
                os._exit(1)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL

    for number in range(8):  # noqa: B007
        with monkeypatch.context() as patch:
            patch.setattr(Outputs, "write", killed_while_writing)
            run(f"{DAILY} {ALL}")
        left = files_in(desk)
        assert left["monday.jsonl"] == old["monday.jsonl"]
        assert all(left[name] in (old[name], new[name]) for name in old)
        assert left == old or call == "replace"
        run(f"{DAILY} {ALL}")
        assert files_in(desk) == new and not list(desk.rglob("*.partial*"))
        restore(desk, old)


def test_the_cache_is_private_and_lies_beside_its_collection(run, desk, tmp_path):
    run("monday.csv -o new/all.jsonl")
    cache = desk / "new" / "all.jsonl.cache"
    assert sorted(tmp_path.rglob("*.npz")) == sorted(cache.glob("*.npz")) != []
    assert not any(path.stat().st_mode & 0o077 for path in (cache, *cache.glob("*.npz")))
    subprocess.run(["git", "init", "--quiet", "new"], check=True)
    seen = subprocess.check_output(["git", "-C", "new", "status", "--short"], text=True)
    assert "all.jsonl" in seen and "cache" not in seen


def test_a_run_without_a_collection_leaves_no_cache(run, tmp_path, small_resolver):
    (old := tmp_path / "home/.cache/features/analyses/entry.npz").parent.mkdir(parents=True)
    old.touch()
    run("monday.csv --tables out -o out.conll")
    run("tuesday.csv --add-to monday.jsonl --html out.html")
    resolve("tuesday.csv", model=small_resolver)
    assert not list(tmp_path.rglob("*.npz"))


def test_only_added_articles_are_read_also_under_a_new_name(run, monkeypatch):
    run("monday.csv -o one.jsonl")
    titles, analyse = [], Analyser.__call__
    monkeypatch.setattr(Analyser, "__call__", lambda s, d: titles.append(d.title) or analyse(s, d))
    run("tuesday.csv --add-to one.jsonl -o two.jsonl")
    run("two.jsonl --corrections week2.csv -o three.jsonl")
    assert sorted(titles) == ["Ferrow jailed", "Skerrow buries quake victims"]
