"""Files as people save them, and `predict` as a stream."""

import csv
import gzip
import io
import os
import random
import signal
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from command_line import advice, cli, fit, predicted, table  # noqa: F401
from prl_rs import load
from prl_rs._cli import main, predict, reading
from prl_rs._cli.outputs import Outputs
from prl_rs._cli.reading import DataFile
from prl_rs._cli.tables import files
from prl_rs._model.reading import Reading

QUICK = ["--alpha", 0.01, "--holdout", 0]


def write(name, text):
    Path(name).write_bytes(text.encode())


def text_of(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def respelled(frame, name, spell):
    return frame.assign(**{name: frame[name].map(spell, na_action="ignore")})


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


def padded(text, header):
    first, *rows = text.splitlines()
    return "\n".join([first + "," * header, *(row + "," * (k % 3) for k, row in enumerate(rows))])


def spaced(frame):
    rows = csv.reader(io.StringIO(text_of(frame)))
    return "\n".join(", ".join('"' + x.replace('"', '""') + '"' for x in row) for row in rows)


FORMS = {
    "thousands": lambda t: text_of(respelled(t, "income", "{:,.2f}".format)),
    "german": lambda t: text_of(respelled(t, "income", german), sep=";", date_format="%d.%m.%Y"),
    "narrow spaces": lambda t: text_of(
        respelled(t, "income", lambda x: f"{x:,.2f}".replace(",", "\u202f"))
    ),
    "dollars": lambda t: text_of(respelled(t, "income", "${:,.2f}".format)),
    "percent": lambda t: text_of(respelled(t, "age", "{:.1f}%".format)),
    "day first": lambda t: text_of(t, date_format="%d/%m/%Y"),
    "month first": lambda t: text_of(t, date_format="%m/%d/%Y"),
    "month names": lambda t: text_of(t, date_format="%d %b %Y"),
    "short years": lambda t: text_of(t, date_format="%d.%m.%y"),
    "twelve hours": lambda t: text_of(t, date_format="%m/%d/%Y %I:%M:%S %p"),
    "other digits": lambda t: text_of(t).replace("7", "\N{FULLWIDTH DIGIT SEVEN}", 1),
    "other points": lambda t: text_of(t).replace(".", "\N{FULLWIDTH FULL STOP}", 1),
    "title": lambda t: "Loans;;;;;\nby branch\n\n" + text_of(t, sep=";"),
    "two marks": lambda t: text_of(t.fillna({"job": "?"}), na_rep="-"),
    "padding": lambda t: padded(text_of(t), header=0),
    "padded header": lambda t: padded(text_of(t), header=2),
    "spaces": spaced,
    "lines of spaces": lambda t: text_of(t).replace("\n", "\r  \r"),
    "semicolons": lambda t: text_of(t, sep=";"),
    "decimal comma": lambda t: text_of(t, sep=";", decimal=","),
    "separator line": lambda t: "sep=|\n" + text_of(t, sep="|"),
    "empty rows": lambda t: text_of(t).replace("\n", "\n,,,,,\n"),
    "index": lambda t: t.to_csv(),
    "index twice": lambda t: t.reset_index(names="Unnamed: 0").to_csv(),
    "year first": lambda t: text_of(t, date_format="%Y/%m/%d"),
    "mixed case": lambda t: text_of(t).replace("clerk", "Clerk ", 9).replace("good", "GOOD.", 9),
}
#: These have more than one reading.
ADVISED = {"two marks", "percent"}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_files_result(cli, table, form):
    write("clean.csv", text_of(table))
    write("d.csv", FORMS[form](table))
    report = fit(cli, "clean.csv", *QUICK)
    scored = cli("predict", "m.json", "clean.csv", "--probabilities")

    def following_advice(*command):
        flags = []
        for _ in range(2 if form in ADVISED else 1):
            try:
                return cli(*command, *flags)
            except AssertionError:
                flags += advice(cli.said)
        raise AssertionError(cli.said)

    assert following_advice("predict", "m.json", "d.csv", "--probabilities") == scored
    usual = ["--target", "y", "--output", "m.json", "--quiet", "--max-rules", 6, *QUICK]
    assert following_advice("fit", "d.csv", *usual) == report
    # The model remembers the flags, and still takes a plain file.
    assert cli("predict", "m.json", "d.csv", "--probabilities") == scored
    assert cli("predict", "m.json", "clean.csv", "--probabilities") == scored


def test_each_format_gives_the_clean_files_result(cli, table):
    write("clean.csv", text_of(table))
    expected = fit(cli, "clean.csv", *QUICK)
    forms = [
        ("bom.csv", text_of(table).replace("\n", "\r\n").encode("utf-8-sig"), []),
        ("marks.csv", text_of(table, na_rep="?").encode(), []),
        ("marks.csv", text_of(table, na_rep="n/a").encode(), []),
        ("d.tsv.gz", gzip.compress(text_of(table, sep="\t").encode()), []),
        ("d.parquet", table.set_axis(table.index[::-1].tolist()).to_parquet(), []),
        ("commas.csv", text_of(table, decimal=",").encode(), []),
        ("latin.csv", text_of(table).encode("cp1252"), ["--encoding", "cp1252"]),
        ("wide.csv", text_of(table).encode("utf-16"), ["--encoding", "utf-16"]),
        ("odd.csv", text_of(table, na_rep="unknown").encode(), ["--missing", "unknown"]),
    ]
    for name, content, flags in forms:
        Path(name).write_bytes(content)
        if flags:
            assert flags[0] in fit(cli, name, fails=True), name
        assert fit(cli, name, *flags, *QUICK) == expected, name


def test_a_remembered_layout_does_not_spoil_a_plain_file(cli, table):
    Path("d.csv").write_bytes(("Loans\n" + text_of(table, sep="§", decimal=",")).encode("cp1252"))
    flags = ["--encoding", "cp1252", "--delimiter", "§", "--decimal", ",", "--skip-rows", 1]
    fit(cli, "d.csv", *flags, *QUICK)
    write("plain.csv", text_of(table.rename(columns=str.upper)))
    scored = predicted(cli, "d.csv", "--probabilities", "--keep", "job")
    flags = advice(cli("predict", "m.json", "plain.csv", fails=True))
    assert flags == ["--encoding", "utf-8"]
    assert scored.equals(predicted(cli, "plain.csv", "--probabilities", "--keep", "job", *flags))
    assert "café" in set(scored.job)
    write("plain.csv", text_of(table.assign(age="old")))
    assert "'age' should hold numbers" in cli("predict", "m.json", "plain.csv", *flags, fails=True)


@pytest.mark.parametrize("late_row", ["Zürich;1;p", "Bern;1,5;q"])
def test_a_remembered_flag_that_only_a_late_row_needs(cli, monkeypatch, late_row):
    def save(name, rows):
        text = "city;a;y\n" + "".join(f"{row}\n" for row in rows)
        Path(name).write_bytes(text.encode("cp1252"))

    save("d.csv", ["Zürich;1;p", "Bern;1;q", "Bern;1,5;q"] * 10)
    fit(cli, "d.csv", "--delimiter", ";", "--encoding", "cp1252", "--decimal", ",", *QUICK)
    rows = [f"Bern;{k};q" for k in range(2000)] + [late_row, "Bern;1;q"]
    save("new.csv", rows)
    monkeypatch.setattr(reading, "BLOCK_SIZE", 3000)
    flags = ["--delimiter", ";", "--keep", "city", "--keep", "a"]
    out = predicted(cli, "new.csv", *flags).astype(str)
    assert list(map(";".join, out.to_numpy())) == rows
    save("new.csv", [*rows, *rows, "Bern;old;q"])
    failure = cli("predict", "m.json", "new.csv", *flags, "--output", "out.csv", fails=True)
    assert "line 4006 has 'old'" in failure


def test_dates_that_a_fit_takes_for_text(cli, table):
    spelling = "%Y week %W day %w"
    write("clean.csv", text_of(table))
    write("d.csv", text_of(table, date_format=spelling))
    fit(cli, "d.csv", *QUICK)
    assert "column 'opened'" in cli.said
    assert "--date-format" in cli.said
    assert fit(cli, "d.csv", *QUICK, "--date-format", spelling) == fit(cli, "clean.csv", *QUICK)
    assert "--date-format with its spelling" in cli("predict", "m.json", "d.csv", fails=True)


def test_spellings_that_no_flag_reads_are_shown(cli, table):
    write(
        "d.csv",
        "a,y\n" + "".join(f"{k}.5,p\n{k}.5CR,q\n~{k},q\n<{k},p\n>{k},p\n" for k in range(40)),
    )
    fit(cli, "d.csv", *QUICK)
    assert "column 'a' (such as '0.5CR')" in cli.said
    write("d.csv", text_of(table))
    fit(cli, "d.csv", *QUICK)
    write("d.csv", text_of(table.assign(opened=43909 + table.index)))
    assert cli("predict", "m.json", "d.csv", fails=True).endswith("'43909'; mend the cell\n")


def test_amounts_that_could_be_dates_stay_numbers(cli):
    rows = (f"2020{month:02}15,{201111 + month},{month > 6}\n" for month in range(1, 13))
    write("d.csv", "day,price,y\n" + "".join(rows))
    fit(cli, "d.csv", "--date-format", "%Y%m%d", *QUICK)
    assert [column.kind for column in load("m.json")._model.schema.columns] == ["date", "number"]


def test_booleans_as_other_programs_write_them(cli):
    write("d.csv", "a,y\n" + "true,p\nfalse,q\n" * 10)
    fit(cli, "d.csv", *QUICK)
    write("new.csv", "a\nTRUE\nFALSE\nYes\nNo\nt\nf\nY\nN\n1\n0\n")
    assert predicted(cli, "new.csv").prediction.tolist() == ["p", "q"] * 5


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_an_encoding_is_never_guessed(cli, table, encoding):
    mark = "\ufeff" * encoding.endswith("le")
    Path("d.txt").write_bytes((mark + text_of(table, sep="\t")).encode(encoding))
    assert "pass --encoding" in fit(cli, "d.txt", fails=True)
    assert "all 300 rows" in fit(cli, "d.txt", "--encoding", encoding, *QUICK)


def test_predict_reads_more_than_the_flags_of_the_fit_say(cli):
    write("d.csv", "a;y\n" + "-1500,5;p\n1500,5;q\n" * 10)
    fit(cli, "d.csv", "--delimiter", ";", "--decimal", ",", *QUICK)
    write("new.csv", "a;y\n\N{MINUS SIGN}1.500,5;\n1.500,5;\n")
    assert predicted(cli, "new.csv").prediction.tolist() == ["p", "q"]
    flags = ["--thousands", ".", "--decimal", "."]
    assert "also the decimal mark" in fit(cli, "d.csv", *flags, fails=True)


@pytest.mark.parametrize("cell", ["#DIV/0!", "about 5"])
def test_a_stray_cell_is_not_taken_for_a_unit(cli, cell):
    write("d.csv", "a,y\n" + "".join(f"{k},{k > 5}\n" for k in range(12)) + f"{cell},True\n")
    assert advice(fit(cli, "d.csv", fails=True)) == ["--missing", cell]


def test_spaces_that_do_not_break_and_lines_of_delimiters(cli):
    write("d.csv", "the city,y\n" + "New York,p\nParis,q\nRome,q\n" * 10)
    fit(cli, "d.csv", *QUICK)
    write("new.csv", "the city,y\nNew York,\n,\n".replace(" ", "\N{NO-BREAK SPACE}"))
    assert predicted(cli, "new.csv").prediction.tolist() == ["p"]
    assert not cli.said


def test_an_ambiguous_spelling_is_never_guessed(cli):
    write("d.csv", "a,y\n" + "".join(f'"{k},250",{k > 5}\n' for k in range(1, 12)))
    message = fit(cli, "d.csv", fails=True)
    assert "--decimal . (to read it as 1250.0) or --decimal , (to read it as 1.25)" in message
    write("d.csv", 'a,y\n"1,250",p\n"1,5",q\n')
    assert "line 3 has '1,5'" in fit(cli, "d.csv", "--thousands", ",", fails=True)
    write("d.csv", "a,y\n" + "".join(f"0{k}/03/2020,{k > 5}\n" for k in range(1, 10)))
    message = fit(cli, "d.csv", fails=True)
    assert "%m/%d/%Y (to read it as 2020-01-03) or --date-format %d/%m/%Y" in message


@pytest.mark.parametrize("delimiter", ["\t", ","])
@pytest.mark.parametrize("column", range(3))
def test_stray_quotes_lose_no_rows(cli, delimiter, column):
    rows = [["a", "b", "c", "y"]] + [["u", "v", "w", "pq"[k % 2]] for k in range(40)]
    rows = [[row[3], *row[:3]] if column == 2 else row for row in rows]
    rows[10][column + (column == 2)] = rows[20][column + (column == 2)] = '"'
    write("d.csv", "".join(delimiter.join(row) + "\n" for row in rows))
    message = fit(cli, "d.csv", "--delimiter", delimiter, fails=True)
    assert "lines 11 and 21" in message
    assert "all 40 rows" in fit(cli, "d.csv", "--delimiter", delimiter, *advice(message))


def test_a_quote_that_the_last_column_leaves_open(cli):
    write("d.csv", 'y,a\np,1\nq,"2\np,3\n')
    assert "never closed, on line 3" in fit(cli, "d.csv", fails=True)


def test_blocks_give_the_rows_and_lines_of_pythons_reader(tmp_path, monkeypatch):
    rng, path = random.Random(0), tmp_path / "d.csv"
    cells = ["", "a", "é", "1,5", 'say "hi"', "two\nlines", "x" * 40, "\n\nz", '5" nail']
    for _ in range(40):
        monkeypatch.setattr(reading, "BLOCK_SIZE", rng.choice([1, 30, 200, 10_000]))
        rows = [rng.choices(cells, k=rng.choice([3, 3, 3, 0])) for _ in range(30)]
        rows = [row + [""] * (rng.random() < 0.2) if row else row for row in rows]
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator=rng.choice(["\n", "\r\n"])).writerows(["abc", *rows])
        expected, line = [], 2
        for row in rows:
            expected += [(line, [cell.strip() for cell in row[:3]])] if any(row) else []
            line += 1 + "".join(row).count("\n")
        file = DataFile(str(path), "csv", Reading(quote='"'), Reading())
        found = [
            (number, list(row.values()))
            for batch in files.batches(file, ["a", "b", "c"])
            for number, row in zip(batch.numbers, batch.table.to_pylist(), strict=True)
        ]
        assert found == expected


def test_categories_that_look_alike(cli):
    rows = (
        "Paris,1,001,a\nParis,2,002,b\nLyon,1,002,b\nLyon,2,001,b\nParis,2,001,b\nParis,1,002,b\n"
    )
    write("d.csv", "city,n,code,y\n" + (rows + "Lyon,1,001,b\n") * 10)
    fit(cli, "d.csv", "--categorical", "n", "--categorical", "code", *QUICK)
    expected, text = cli("predict", "m.json", "d.csv"), Path("d.csv").read_text()
    assert set(expected.split()) == {"prediction", "a", "b"}
    assert not cli.said
    write("new.csv", text.replace(",1,", ",1.0,").replace(",2,", ",2.00,"))
    assert (cli("predict", "m.json", "new.csv"), cli.said) == (expected, "")
    for other in (text.upper(), text.replace("00", "")):
        write("new.csv", other)
        assert (cli("predict", "m.json", "new.csv"), cli.said) == (expected, "")
    write("new.csv", text.replace("Paris", "75").replace("Lyon", "69"))
    cli("predict", "m.json", "new.csv")
    assert "no value in column 'city'" in cli.said


def test_look_alikes_that_the_fit_told_apart_stay_apart(cli):
    write("d.csv", "code,y\n" + "1,a\n1.0,b\n2,b\n3,b\n" * 10)
    fit(cli, "d.csv", "--categorical", "code", *QUICK)
    assert "column 'code' holds both '1' and '1.0'" in cli.said
    assert predicted(cli, "d.csv").prediction[:4].tolist() == list("abbb")


@pytest.mark.parametrize(("first", "second"), [("yes", "Yes"), ("1", "1.00")])
def test_a_target_with_look_alikes(cli, first, second):
    write("d.csv", "a,y\n" + f"1,{first}\n2,{second}\n3,{first}\n4,0\n" * 10)
    fit(cli, "d.csv", *QUICK)
    assert list(map(str, load("m.json").classes_)) == ["0", first]
    if first == "yes":
        fit(cli, "d.csv", *QUICK, *advice(cli.said))
        assert load("m.json").classes_.tolist() == ["0", "Yes", "yes"]


def test_a_workbook(cli, table):
    write("clean.csv", text_of(table.replace("=bad", "bad").replace("=cmd", "cmd")))
    report = fit(cli, "clean.csv", *QUICK)
    scored = predicted(cli, "clean.csv", "--probabilities")
    with open("d.XLSX", "wb") as file, pd.ExcelWriter(file, engine="openpyxl") as book:
        pd.DataFrame({"column": ["y", "age"], "notes": ["the outcome", "in years"]}).to_excel(
            book, sheet_name="About", index=False
        )
        frame = pd.read_csv("clean.csv", parse_dates=["opened"])
        frame.to_excel(book, sheet_name="The loans", index=False, startrow=2, startcol=1)
        book.sheets["The loans"]["A1"] = "Y"
    assert fit(cli, "d.XLSX", *QUICK) == report
    assert fit(cli, "d.XLSX", "--sheet", "The loans", "--skip-rows", 2, *QUICK) == report
    assert predicted(cli, "d.XLSX", "--probabilities").equals(scored)
    assert "only 'About', 'The loans'" in fit(cli, "d.XLSX", "--sheet", "x", fails=True)
    write("d.xlsx", "a,y\n")
    assert "as a workbook" in fit(cli, "d.xlsx", fails=True)


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_standard_input(cli, table, monkeypatch, format):
    getattr(table, f"to_{format}")(f"d.{format}", index=False)
    for command in (["fit", "--target", "y", "--output", "m.json", *QUICK], ["predict", "m.json"]):
        expected = cli(*command, f"d.{format}")
        content = io.BytesIO(Path(f"d.{format}").read_bytes())
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(content))
        assert cli(*command, "-", "--format", format) == expected


def test_output_is_utf_8_whatever_the_locale(cli, monkeypatch):
    write("d.csv", "city,y\n" + "Zürich,Łódź\nBern,b\nŁódź,b\n" * 10)
    fit(cli, "d.csv", *QUICK)
    for command in (["show", "m.json", "--sql", "sqlite"], ["predict", "m.json", "d.csv"]):
        written = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", written)
            assert main(command) == 0
        assert "Łódź".encode() in written.buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ("a\n", ""),
        ("a", ""),
        ("note,a,note\nx,1,y\n", "p"),
        ("a\n1\n\n1\n", "pqp"),
        ("a,note\n1,x\n,\n\n,x\n", "pq"),
        ("a,note\n1," + "x" * 200_000 + "\n,z\n", "pq"),
    ],
    ids=["no rows", "no line end", "a repeated name", "a blank line", "empty rows", "a long cell"],
)
def test_one_line_for_each_row(cli, content, lines):
    write("d.csv", "a,y\n" + "1,p\n,q\n" * 15)
    fit(cli, "d.csv", *QUICK)
    write("new.csv", content)
    assert cli("predict", "m.json", "new.csv").split() == ["prediction", *lines]


def test_parquet_of_unusual_types(cli):
    codes = np.arange(90) % 3 * 10
    frame = pd.DataFrame({"shop": pd.Categorical(codes), "word": np.where(codes, "u", "v")})
    frame["y"] = [Decimal(int(code == 10)) for code in codes]
    content = pa.Table.from_pandas(frame)
    pq.write_table(content.set_column(1, "word", content["word"].cast(pa.string_view())), "d.pq")
    fit(cli, "d.pq", *QUICK)
    assert "shop == 10" in cli("show", "m.json", "--by", "rule").replace("!=", "==")
    assert predicted(cli, "d.pq", "--keep", "word").prediction.tolist() == (codes == 10).tolist()
    write("d.pq", "a,y\n")
    assert "as Parquet" in fit(cli, "d.pq", fails=True)


def test_an_svmlight_index_that_is_too_large(cli):
    write("d.svm", "1 4000000000:1\n0 1:1\n")
    assert "at most 16,777,216 columns" in cli("fit", "d.svm", fails=True)


def test_predict_holds_one_block_at_a_time(cli, table, monkeypatch):
    write("d.csv", text_of(table))
    fit(cli, "d.csv", *QUICK)
    command = ["predict", "m.json", "d.csv", "--probabilities", "--reasons", "--keep", "opened"]
    expected, sizes, columns = cli(*command), [], Outputs.columns
    monkeypatch.setattr(predict, "_NUMBERS_AT_A_TIME", 500)
    assert cli(*command) == expected
    monkeypatch.setattr(reading, "BLOCK_SIZE", 500)
    monkeypatch.setattr(Outputs, "columns", lambda *a: sizes.append(len(a[1].X)) or columns(*a))
    assert cli(*command) == expected
    assert sum(sizes) == len(table)
    assert max(sizes) < 20


def test_a_failure_part_way_leaves_nothing_that_looks_whole(cli, table, monkeypatch, capsys):
    write("d.csv", text_of(table))
    fit(cli, "d.csv", *QUICK)
    write("d.csv", text_of(table) + "old,,,,,\n")
    monkeypatch.setattr(reading, "BLOCK_SIZE", 2000)
    assert "line 302" in cli("predict", "m.json", "d.csv", "--output", "out.csv", fails=True)
    assert sorted(os.listdir()) == ["d.csv", "m.json"]
    assert main(["predict", "m.json", "d.csv"]) == 1
    out = capsys.readouterr().out
    assert "INCOMPLETE" in out.splitlines()[-1]
    with pytest.raises(pd.errors.ParserError):
        pd.read_csv(io.StringIO(out))


def test_progress_shows_on_a_terminal_only(cli, table, monkeypatch):
    write("d.csv", text_of(table))
    fit(cli, "d.csv", *QUICK)
    cli("predict", "m.json", "d.csv")
    assert not cli.said
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    cli("predict", "m.json", "d.csv")
    assert " rows" in cli.said


def test_running_out_of_memory_has_a_cause(cli, monkeypatch):
    def exhausted(_):
        raise MemoryError

    monkeypatch.setattr(predict.Saved, "read", exhausted)
    assert "out of memory: the data" in cli("predict", "m.json", "d.csv", fails=True)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_during_start_up_shows_no_traceback():
    program = """if True:
        import os, signal, sys, _prl_rs_command
        def interrupt(event, details):
            if event == "import" and details[0] == "numpy":
                os.kill(os.getpid(), signal.SIGINT)
        sys.addaudithook(interrupt)
        _prl_rs_command.main()
    """
    ended = subprocess.run([sys.executable, "-c", program, "demo"], capture_output=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (-signal.SIGINT, b"")


@pytest.mark.parametrize("cells", [("Yes", "No"), ("TRUE", "FALSE"), ("y", "n"), ("1", "0")])
def test_yes_and_no_as_other_programs_write_them(cli, cells):
    write("d.csv", "is_member,y\n" + "yes,p\nno,q\n" * 10)
    fit(cli, "d.csv", *QUICK)
    write("new.csv", "\n".join(["Is Member", *cells]))
    assert (predicted(cli, "new.csv").prediction.tolist(), cli.said) == (["p", "q"], "")


def test_a_letter_that_only_looks_like_false(cli):
    write("d.csv", "sex,y\n" + "F,p\nM,q\nX,q\n" * 10)
    fit(cli, "d.csv", *QUICK)
    write("new.csv", "sex\nf\n0\nno\n")
    assert predicted(cli, "new.csv").prediction.tolist() == ["p", "q", "q"]


def test_case_that_a_fit_was_told_to_keep(cli):
    write("d.csv", "gene,y\n" + "AA,p\nAa,q\naa,q\n" * 10)
    fit(cli, "d.csv", "--no-ignore-case", *QUICK)
    assert predicted(cli, "d.csv").prediction[:3].tolist() == ["p", "q", "q"]


def test_select_and_report_read_as_fit_does(cli, table):
    table = table.drop(columns="opened")
    write("clean.csv", text_of(table))
    write("d.csv", "Loans\n" + respelled(table, "income", german).to_csv(sep=";"))
    fit(cli, "clean.csv", *QUICK)
    results = []
    for name in ("clean.csv", "d.csv"):
        cli("report", "m.json", name, "--target", "y", "--output", "r.html", "--subgroup", "job")
        selected = cli("select", name, "--target", "y", "-k", 2, "--adversary", 0, "--shrinkage", 1)
        results.append((selected, Path("r.html").read_text("utf-8")))
    assert results[0] == results[1]


def test_a_model_file_keeps_the_spelling_of_a_column_of_any_name(cli):
    write("d.csv", "$ paid;y\n" + "2,5;p\n1.500,5;q\n" * 10)
    fit(cli, "d.csv", *QUICK)
    write("new.csv", "$ paid;y\n1.500;\n2;\n")
    assert predicted(cli, "new.csv").prediction.tolist() == ["q", "p"]


def test_the_commands_need_no_pandas(cli, table):
    table.replace("=bad", "bad").replace("=cmd", "cmd").to_excel("d.xlsx")
    program = """if True:
        import sys
        class Absent:
            def find_spec(self, name, *_):
                if name == "pandas":
                    raise ModuleNotFoundError(name)
        sys.meta_path.insert(0, Absent())
        from prl_rs._cli import main
        fit = "fit d.xlsx --target y --alpha 0.01 --output m.json"
        sys.exit(main(fit.split()) or main("predict m.json d.xlsx --reasons".split()))
    """
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120)
    assert ended.returncode == 0, ended.stderr
