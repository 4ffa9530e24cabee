import decimal
import re
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shortts as st
from shortts.io import _text
from tests.inputs import messy, padded
from tests.reference import decimals as reference

nan = np.nan
TS = """# A comment
@problemName Toy
@timeStamps false
@univariate false
@dimensions 2
@equalLength true
@seriesLength 3
@classLabel true Up Down
@data
1.5,?,3:4,5,6:Up
-7,8e1,9:10,11,NaN:Down
"""
STAMPED = "@timeStamps true\n@classLabel true a b\n@data\n"
UCR = "1\t0.5\tNaN\t-2\n-1\t3\t4e2\tNaN\n"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        path = tmp_path / "file.ts"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return save


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(_text, "CHUNK_SIZE", 50)


def spell(values, missing="?", separator=","):
    return separator.join(missing if np.isnan(x) else repr(x) for x in values.tolist())


def ts_text(series, labels, declaration, times=None):
    def channel(x, row):
        if times is None:
            return spell(x)
        return ",".join(f"({t},{v})" for t, v in zip(times[row], spell(x).split(","), strict=True))

    lines = [
        ":".join([*(channel(x, row) for x in series[row]), str(label)])
        for row, label in enumerate(labels)
    ]
    equal = len({x.shape for x in series}) == 1
    header = [
        "@problemName Toy",
        f"@timeStamps {times is not None}",
        "@missing true",
        f"@univariate {len(series[0]) == 1}",
        f"@dimensions {len(series[0])}",
        f"@equalLength {equal}",
    ]
    return "\n".join([*header, declaration, "@data", *lines, ""])


def ucr_text(X, y):
    rows = zip(y, X[:, 0], strict=True)
    return "".join(f"{label}\t" + spell(x, "NaN", "\t") + "\n" for label, x in rows)


def assert_parses_as_python(fields, separator=","):
    text = "".join(separator.join(fields[at : at + 7]) + "\n" for at in range(0, len(fields), 7))
    found, (values, counts) = _text.parse_fields(text, separator), reference.parse(text, separator)
    assert found.counts.tolist() == counts
    assert_array_equal(found.values, values)
    assert_array_equal(np.signbit(found.values[values == 0]), np.signbit(values[values == 0]))
    assert list(found.words) == np.flatnonzero(np.isinf(values)).tolist()


@pytest.mark.parametrize("style", ["", ".3f", ".7e", ".17g", ".18E", "+.25g", "30.22f"])
def test_numbers_round_as_in_python(style):
    rng = np.random.default_rng(0)
    powers = np.concatenate([rng.integers(-25, 25, 9000), rng.integers(-325, 308, 1000)])
    numbers = rng.standard_normal(len(powers)) * 10.0**powers
    for separator in ", \t":
        assert_parses_as_python([format(x, style) for x in numbers.tolist()], separator)


@pytest.mark.parametrize("digits", [17, 19, 20, 24, 70])
def test_numbers_halfway_between_two_floats(digits):
    rng = np.random.default_rng(digits)
    lows = rng.random(3000) * 10.0 ** rng.integers(-8, 24, 3000)
    with decimal.localcontext(prec=200):
        halves = [(decimal.Decimal(x) + decimal.Decimal(np.nextafter(x, 1e99))) / 2 for x in lows]
    assert_parses_as_python([f"{x:.{digits - 1}e}" for x in halves])


def test_random_characters_are_numbers_only_if_python_agrees():
    rng = np.random.default_rng(0)
    alphabet = list("0011259..eE+- ?x")
    fields = ["".join(rng.choice(alphabet, rng.integers(0, 8))) for _ in range(7000)]
    assert_parses_as_python([*fields, "n", "nanx", "-nan", "1e99999", "0e999", "9" * 400, "-0"])


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("seed", range(12))
def test_round_trips(seed, saved):
    series, rng = messy(seed, longest=30), np.random.default_rng(seed)
    classes, targets = rng.choice(["a", "B", "01"], len(series)), rng.normal(size=len(series))
    steps = [np.cumsum(rng.integers(1, 9, x.shape[1])) for x in series]
    dates = [np.datetime64("2024-02-28T23:59:50") + one for one in steps]
    for times in (None, steps, [one / 4 for one in steps], dates):
        for y, declaration in (
            (classes, "@classLabel true a B 01"),
            (targets, "@targetLabel true"),
        ):
            X, found = st.read_ts(saved(ts_text(series, y, declaration, times)))
            assert_array_equal(X.values, padded(series))
            assert_array_equal(found, y)
            if times is not None:
                assert_array_equal(np.concatenate(X.times), np.concatenate(times))

    expected = padded(series)[:, :1]
    for y in (rng.integers(-1, 3, len(series)), targets, np.char.add("class ", classes)):
        X, found = st.read_ucr(saved(ucr_text(expected, y)))
        assert_array_equal(X.lengths, st.as_panel(expected).lengths)
        assert_array_equal(X.values, expected[..., : X.shape[2]])
        assert_array_equal(found, y, strict=y.dtype.kind != "U")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.rstrip(),
        lambda text: "\n" + text.replace("\n", "  \n\n"),
        lambda text: re.sub("([,:\t])", r" \1 ", text),
        lambda text: re.sub("@.*", lambda tag: tag[0].upper(), text).replace("UP DOWN", "Up Down"),
        lambda text: text.replace("NaN", "NA").replace(":Up", ":up"),
        lambda text: text.replace("\t", ","),
        lambda text: text.replace("\t", ";"),
        lambda text: text.replace("0.5\tNaN", '"0.5"\t""'),
        lambda text: text.replace("\t", "   ").replace("1   0", "  1.0000000e+00   0"),
        lambda text: text.replace("\tNaN", "\t").replace("\n-1", "\n\t\t\t\n-1"),
        lambda text: text.replace("A comment", "Café").encode("cp1252"),
    ],
)
def test_files_as_people_save_them(change, saved):
    X, y = st.read_ts(saved(change(TS)))
    assert_array_equal(X.values, [[[1.5, nan, 3], [4, 5, 6]], [[-7, 80, 9], [10, 11, nan]]])
    assert y.tolist() == ["Up", "Down"]
    X, y = st.read_ucr(saved(change(UCR)))
    assert_array_equal(X.values, [[[0.5, nan, -2]], [[3, 400, nan]]])
    assert_array_equal(y, np.array([1, -1]), strict=True)


def test_ucr_options(saved):
    for text, options in [
        (UCR.replace("\t", ";").replace(".", ","), {"decimal": ","}),
        (UCR.replace("\tNaN\n", "\n"), {"ragged": True}),
        (UCR.encode("utf-16"), {"encoding": "utf-16"}),
    ]:
        X, _ = st.read_ucr(saved(text), **options)
        assert_array_equal(X.values, [[[0.5, nan, -2]], [[3, 400, nan]]])
        with pytest.raises(ValueError, match=f"line [12]: .*{next(iter(options))}="):
            st.read_ucr(saved(text))


def test_ts_without_labels(saved):
    X, y = st.read_ts(saved("@classLabel false\n@data\n1,2:3,4\n5:6:\n"))
    assert (X[0].tolist(), y) == ([[1, 2], [3, 4]], None)


def test_timestamps_line_the_channels_up(saved):
    X, _ = st.read_ts(saved(STAMPED + "(10,1),(2,2):(2,3),(5,4):a\n"))
    assert_array_equal(X[0], [[2, nan, 1], [3, 4, nan]])
    assert X.times[0].tolist() == [2, 5, 10]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the file ends before '@data'"),
        (UCR, "line 1: expected a header.*read_ucr"),
        (TS.encode("utf-16"), "line 1: .*encoding="),
        (TS.replace("@data\n", ""), "line 9: expected a header"),
        (TS[: TS.index("1.5")], "line 9: no series"),
        (TS.replace("Stamps false", "Stamps no"), "line 3: @timeStamps must be"),
        (TS.replace("Length 3", "Length x"), "line 7: @seriesLength must be"),
        (TS.replace("Length 3", "Length 4"), "line 10: the series has 3 steps"),
        (TS.replace("4,5,6:", ""), r"line 10: expected 2 channel\(s\) and a label"),
        (TS.replace(":Down", ":Dow"), "line 11: the label 'Dow'"),
        (TS.replace("10,11,", "10,"), "line 11: the channels have from 2 to 3"),
        (TS.replace("11", ""), "line 11: '' is not a finite"),
        (TS.replace("11", "1_1"), "line 11: '1_1'"),
        (TS.replace(",5,", ",inf,"), "line 10: 'inf'"),
        ("@targetLabel true\n@data\n1,2:3\n1,2:3,4\n", "line 4: the target '3,4'"),
        ("@targetLabel true\n@data\n1,2:3\n1,2:x\n", "line 4: 'x'"),
        (STAMPED + "(1,1):a\n(1,1),(1,2):a\n", "line 5: a channel has the time 1 twice"),
        (STAMPED + "(1,1):a\n(1,1),(2 2):a\n", r"line 5: expected \(time,value\)"),
        (STAMPED + "(1,1):a\n(x,1):a\n", "line 5: the time 'x'"),
        (STAMPED + "(2024-01-02,1):a\n(01/02/2024,1):a\n", "line 5: the time '01/02/2024'"),
    ],
)
def test_damaged_ts(text, message, saved):
    with pytest.raises(ValueError, match=f"file.ts, {message}"):
        st.read_ts(saved(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\n", "line 1: the file has no series"),
        ("label\tt1\tt2\tt3\n" + UCR, "line 1: 'label.*is not data.*title or header"),
        ("Gun, 2003\n" + UCR, "line 1: there is one field only, so it is not data"),
        ("Gun Point data\n" + UCR, "line 1: 'Gun Point data' is not data"),
        ("label\t1\t2\t3\n" + UCR, "line 1: the label 'label' is text"),
        (UCR + "\n\t1\t2\t3\n", "line 4: the label is missing"),
        (UCR + "1\t2\t3\n", "line 3: there are 2 values, but line 1 has 3"),
        (UCR + "1\n", "line 3: there is one field only"),
        (UCR.replace("4e2", "4e"), "line 2: '4e'"),
        ('1,"1,234.5"\n2,"2,000.5"\n', "line 1: '\"1'.*thousands"),
        (TS, "line 1: .*read_ts"),
    ],
)
def test_damaged_ucr(text, message, saved):
    with pytest.raises(ValueError, match=f"file.ts, {message}"):
        st.read_ucr(saved(text))


@pytest.mark.usefixtures("small_chunks")
@pytest.mark.parametrize("seed", range(40))
def test_random_damage_is_reported_at_its_line(seed, saved):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(9, 2, 5)), ["7"] * 9
    for read, text in [
        (st.read_ts, ts_text(X, y, "@classLabel true 7")),
        (st.read_ts, ts_text(X, y, "@classLabel true 7", [range(5)] * 9)),
        (st.read_ucr, ucr_text(X, y)),
    ]:
        lines = text.splitlines()
        row = len(lines) - rng.integers(1, 9)
        line = lines[row]
        at = rng.integers(1, len(line) - 30)
        lines[row] = [line[:at], f"{line[:at]}x{line[at:]}", f"{line[:at]}\0{line[at:]}"][seed % 3]
        with pytest.raises(ValueError, match=f"file.ts, line {row + 1}:"):
            read(saved("\n".join(lines)))


@pytest.mark.peer
@pytest.mark.parametrize("seed", range(4))
def test_agrees_with_aeon(seed, saved):
    datasets = pytest.importorskip("aeon.datasets")
    series = messy(seed, longest=20)
    y = np.arange(len(series)) % 2
    path = saved(ts_text(series, y, "@classLabel true 0 1"))
    (X, labels), (theirs, their_labels) = st.read_ts(path), datasets.load_from_ts_file(str(path))
    assert_array_equal(X.values, padded(theirs))
    assert_array_equal(labels, their_labels)
    path = saved(ucr_text(padded(series), y))
    (X, labels), (theirs, their_labels) = st.read_ucr(path), datasets.load_from_tsv_file(str(path))
    np.testing.assert_allclose(X.values, theirs[..., : X.shape[2]], rtol=1e-12)
    assert_array_equal(labels, their_labels)


def test_the_readers_need_no_frame_library(saved):
    program = (
        "import sys; sys.modules.update(pandas=None, polars=None, pyarrow=None); import shortts;"
        "print(shortts.read_ts(sys.argv[1])[0].shape)"
    )
    path = saved(STAMPED + "(2024-01-02,1),(2024-01-03,2):a\n")
    done = subprocess.run([sys.executable, "-c", program, path], capture_output=True, text=True)
    assert done.stdout.strip() == "(1, 1, 2)", done.stderr


def test_an_empty_channel_is_gaps_and_labels_may_have_spaces(saved):
    text = (
        "@classLabel true left hand right hand\n@data\n1,2::5,6:left hand\n1,2:3,4:5,6:right hand\n"
    )
    X, y = st.read_ts(saved(text))
    assert_array_equal(X[0], [[1, 2], [np.nan, np.nan], [5, 6]])
    assert y.tolist() == ["left hand", "right hand"]
