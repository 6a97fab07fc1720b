"""CSV, TSV, JSON Lines and lines of text."""

import csv
import gzip
import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from writers import jpeg

import headrace as hr

CLEAN = 'name,count,price,note\nZoë,3,1.5,"a, ""b"""\nAl,-4,20.25,c\nBo,5,3,d\n'
ROWS = [
    {"name": "Zoë", "count": 3, "price": 1.5, "note": 'a, "b"'},
    {"name": "Al", "count": -4, "price": 20.25, "note": "c"},
    {"name": "Bo", "count": 5, "price": 3, "note": "d"},
]


@pytest.fixture
def read(tmp_path):
    def opened(text, name="a.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return hr.open(tmp_path / name, **options)

    return opened


def delimited(sign):
    return CLEAN.replace(",", sign).replace(f"a{sign} ", "a, ")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.strip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        delimited(";"),
        delimited(";").replace(".", ","),
        delimited("\t"),
        delimited("|"),
        delimited(", "),
        "sep=;\n" + delimited(";"),
        "\n\n" + CLEAN.replace("\n", "\n,,,\n\n  \n"),
        "Prices of May\n\n" + CLEAN,
        "Prices of May;;;\n;;;\n" + delimited(";"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("-", "\N{MINUS SIGN}"),
        CLEAN.replace("\nBo", "\nname,count,price,note\nBo"),
        CLEAN.replace("3,", '"3",').replace("name", '"name"'),
        gzip.compress(CLEAN.encode(), mtime=0),  # The bytes name the test, alike in each process.
    ],
)
def test_a_table_as_people_save_it(read, text):
    dataset = read(text)
    assert list(dataset) == ROWS
    assert (dataset["count"].dtype, dataset["price"].dtype) == (np.int64, np.float64)


@pytest.mark.parametrize(
    ("text", "cause", "cure", "rows"),
    [
        (
            "a.jpg,3\nb.jpg,4\n",
            "looks like data",
            {"header": ["f", "n"]},
            [("a.jpg", 3), ("b.jpg", 4)],
        ),
        ("x,2024\na,1\n", "looks like data", {"header": True}, [("a", 1)]),
        ("1\n2\n", "looks like data", {"header": False}, [(1,), (2,)]),
        ('a,b\n"1,234",x\n', "'1,234' on line 2", {"decimal": "."}, [(1234, "x")]),
        ("a;b\n1,234;x\n", "two ways", {"decimal": ","}, [(1.234, "x")]),
        ("a;b\n1.234,5;x\n", "two ways", {"decimal": ","}, [(1234.5, "x")]),
        ("By,me\na,b,c\nx,y,z\n", "line 2 .*3 fields", {"skip_rows": 1}, [("x", "y", "z")]),
        ("a;b\n1.640;0,5\n", "points in 'a'", {"decimal": ","}, [(1640, 0.5)]),
        ("a,b\nx,1\nTotal,1\n", "line 3 .* a total", {"header": True}, [("x", 1), ("Total", 1)]),
        (
            "A,B\na,b\n1,2\n3,4\n5,6\n",
            "also 'a' on line 2",
            {"skip_rows": 1},
            [(1, 2), (3, 4), (5, 6)],
        ),
        ("a,a\nx,y\n", "two columns named 'a'", {"header": False}, [("a", "a"), ("x", "y")]),
        ("a\nZoë\n".encode("cp1252"), "line 2 .*not UTF-8", {"encoding": "cp1252"}, [("Zoë",)]),
        ("a\nZoë\n".encode("utf-16"), "not UTF-8", {"encoding": "utf-16"}, [("Zoë",)]),
    ],
)
def test_what_is_ambiguous_names_its_cause_and_its_cure(read, text, cause, cure, rows):
    with pytest.raises(ValueError, match=cause):
        read(text)
    assert [tuple(row.values()) for row in read(text, **cure)] == rows


@pytest.mark.parametrize("negative", ["(2.5)", "2.5-", "(1 200,5)"])
def test_an_accountants_negatives_do_not_turn_numbers_into_text(read, negative):
    text = f"a;b\nx;1\ny;{negative}\nz;{negative}\n"
    with pytest.raises(ValueError, match=r"on line 3 .* may be a negative"):
        read(text)
    assert read(text, schema={"b": hr.Text()})["b"] == ["1", negative, negative]
    assert read(text.replace(";1\n", ";(a)\n"))["b"] == ["(a)", negative, negative]
    assert read(text.replace("x;1\n", ""))["b"] == [negative, negative]


def test_a_typographic_minus_is_one(read):
    text = "a;b;c\n-1,5;-9223372036854775808;-x\n-0,25;-3;-\n".replace("-", "\N{MINUS SIGN}")
    dataset = read(text)
    assert (dataset["a"].tolist(), dataset["b"].tolist()) == ([-1.5, -0.25], [-(2**63), -3])
    assert dataset["c"] == ["\N{MINUS SIGN}x", "\N{MINUS SIGN}"]


def test_a_row_that_is_cut_off_is_an_error(read):
    with pytest.raises(ValueError, match=r"a.csv, line 3 \(byte 8\): it has 1 fields"):
        read("a,b\n1,2\n3")
    with pytest.raises(ValueError, match=r"line 2 .*a quote never ends"):
        read('a,b\n1,"x\n2,y')


def test_types_and_missing_values(read):
    dataset = read("n,code,ok,x,text\n1,007,TRUE,NaN,NA\n,12,false,N/A,\n3,5,,1e3,x\n")
    assert (dataset["n"], dataset["code"]) == ([1, None, 3], ["007", "12", "5"])
    assert (dataset["ok"], dataset["text"]) == ([True, False, None], ["NA", "", "x"])
    assert math.isnan(dataset[0]["x"]) and dataset["x"][1:] == [None, 1000]
    schema = {"a": hr.Text(), "b": hr.Tensor("float32"), "c": hr.ClassLabel([])}
    typed = read("a,b,c\n1,2,dog\n1,3,cat\n", schema=schema)
    assert (typed["a"], typed["b"].dtype, typed["c"].tolist()) == (["1", "1"], np.float32, [1, 0])
    with pytest.raises(ValueError, match="it has 'x' on line 3"):
        read("a\n1\nx\n", schema={"a": hr.Tensor("int64")})


def test_a_plain_tsv_file_may_hold_quotes(read):
    lines = ['"Hi" he said\t1', '5" nail\t2', '"never closed\t3']
    assert read("\n".join(["text\tn", *lines]), "a.tsv")["text"] == [x[:-2] for x in lines]


texts = st.text(st.sampled_from('ab ,;\t"\r\né'), max_size=6).map("x{}".format)


@settings(max_examples=80)
@given(
    st.lists(st.tuples(texts, st.integers(-9, 2**62), texts), min_size=1), st.sampled_from(",;\t")
)
def test_what_pythons_csv_module_writes(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.mktemp("csv") / "a.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([("p", "q", "r"), *rows])
    assert [tuple(row.values()) for row in hr.open(path)] == rows


scalars = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=4)
)
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=4,
)


@settings(max_examples=150)
@given(st.lists(st.dictionaries(st.sampled_from(["a", "é\n", "c"]), values), max_size=4))
def test_what_pythons_json_module_writes(tmp_path_factory, rows):
    def rounded(value):
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, list):
            return list(map(rounded, value))
        return float(value) if type(value) is int else value

    rows = [{"n": 1}, *rows]
    path = tmp_path_factory.mktemp("json") / "a.jsonl"
    path.write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, rows)), encoding="utf-8")
    for ours, row in zip(hr.open(path), rows, strict=True):
        assert row.keys() <= ours.keys()
        assert all(rounded(value) == rounded(row.get(name)) for name, value in ours.items())


def test_json_lines_get_types_and_their_faults_a_line(read):
    dataset = read('{"ids": [1, 2], "v": [1, 0.5], "o": {}}\n{"ids": [], "v": [2, 3]}', "a.json")
    assert dataset.schema == {
        "ids": hr.Tensor("int64", [None]),
        "v": hr.Tensor("float64", [2]),
        "o": hr.Json(),
    }
    for bad in ('{"a": 1', '{"a": tru}', '{"a": 1} {"a": 2}', '{"a": [1,]}', "[1]"):
        with pytest.raises(ValueError, match=r"a.jsonl, line 2 \(byte 9\)"):
            read('{"a": 1}\n' + bad, "a.jsonl")


def test_lines_of_text(read):
    assert read("\ufeff one, two\r\n\r\n3\n  \nend", "a.txt")["text"] == [" one, two", "3", "end"]


def test_a_table_too_large_to_keep_is_read_in_groups(read):
    count, filler = 70_000, "y" * 1000
    dataset = read("n,text\n" + "".join(f'{i},"{i}\n{filler}"\n' for i in range(count)))
    assert dataset[count - 2] == {"n": count - 2, "text": f"{count - 2}\n{filler}"}
    loader = hr.Loader(dataset, 1000, shuffle=True)
    seen = [
        (n, text.partition("\n")[0]) for b in loader for n, text in zip(*b.values(), strict=True)
    ]
    assert sorted(seen) == [(i, str(i)) for i in range(count)]
    assert loader.state_dict()["shuffle"] == "blocks"


def test_paths_of_images(read, tmp_path, web):
    (tmp_path / "in/x").mkdir(parents=True)
    (tmp_path / "in/x/a b.jpg").write_bytes(jpeg(0))
    schema = {"file": hr.Image()}
    text = f"file,label\nx\\a b.jpg,1\n./x/a b.jpg,2\n,3\n{tmp_path}/in/x/a b.jpg,4\n"
    dataset = read(text, schema=schema, images="in")
    assert [dataset.raw(row)["file"] for row in range(4)] == [jpeg(0), jpeg(0), None, jpeg(0)]
    with pytest.raises(FileNotFoundError, match="images="):
        read(text, schema=schema)
    (web.folder / "a.csv").write_text(text)
    with pytest.raises(ValueError, match="must be relative"):
        hr.open(f"{web.url}/a.csv", schema=schema)


@pytest.mark.parametrize(("name", "options"), [("a.txt", {}), ("a.csv", {"header": False})])
def test_megabytes_of_rows_can_be_skipped(tmp_path, name, options):
    lines = [f"line number {i:09}" for i in range(200_000)]
    (tmp_path / name).write_text("\n".join(lines))
    dataset = hr.open(tmp_path / name, skip_rows=199_000, **options)
    assert dataset[next(iter(dataset.schema))] == lines[199_000:]
