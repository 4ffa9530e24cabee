"""Long tables: a row for each id and time."""

from typing import Any

from shortts._options import check_flag
from shortts.io._like import reading_of
from shortts.io._long_reader import LongReader


def from_long(
    table: Any,
    *,
    id: Any = None,
    time: Any = None,
    values: Any = None,
    target: Any = None,
    static: Any = None,
    variable: Any = None,
    channels: Any = None,
    samples: Any = None,
    cutoff: Any = None,
    lookback: Any = None,
    categorical: Any = None,
    grid: Any = False,
    aggregate: Any = None,
    time_channel: bool = False,
    like: Any = None,
) -> Any:
    """Turn a table of events, with a row for each id and time, into series.

    Rows may come in any order. There is a series for each row of `samples`, or else for each id,
    in the order in which they first appear.

    Parameters
    ----------
    table : pandas, polars or pyarrow table
        The events.
    id : column name, or a list of them
        What tells the series apart. This and `time` may also be levels of a pandas index.
    time : column name
        Numbers, dates, timestamps, durations, periods, ordered categories or ISO 8601 text. Events
        of one id at one time are all kept, in row order.
    values : column name, or a list of them, optional
        The channels: numbers, durations (in days) or categories. The default is every column that
        has no other role. It refuses one that numbers the rows and, with a `target`, one that is
        fixed for each id. With no column, no `variable` and no `time_channel`, the one channel is
        "events", which is 1 for each row, and on a grid the number of rows in each bin.
    target : column name, a list of them, or a tuple (event, time), optional
        What is to be predicted. Without `samples`, it may be left empty on some of an id's rows.
        A tuple is the time to an event: a column of whether it happened, and one of when it did
        or follow-up ended. Times of the same kind as those of `time` are on that clock: they need
        a `cutoff`, which is subtracted. Other numbers and durations count from the cutoff already.
    static : column name, or a list of them, optional
        Covariates that are fixed for each series, such as sex. A date becomes the days from it to
        the cutoff, and is missing if it is later.
    variable : column name, optional
        For the (id, time, variable, value) form: the column that names each row's channel.
        `values` is then the one column of values. Without any, the table is a log of events, and
        this column is its one categorical channel.
    channels : list, optional
        The variables to keep, in order. The default is all, in order of first appearance.
    samples : pandas, polars or pyarrow table, optional
        A row for each prediction, with the id. `cutoff`, `static` and `target` name its columns. An
        id may recur, and one with no events gives a series of length 0.
    cutoff : time or column name, optional
        A series holds its events at or before this, and nothing later has a say in it.
    lookback : number, timedelta or str, optional
        Keep only events later than the cutoff minus this span. A span is a number for numeric
        time, and otherwise a timedelta or text such as "30D". Without a cutoff, it counts back
        from the series' last event, or from the end of the grid.
    categorical : column name, or a list of them, optional
        Channels, variables and covariates whose numbers are codes. Text is categorical anyway.
    grid : bool, array-like of times, or span, default=False
        By default a series' steps are its own times. With True they are all the times in the
        table, so a skipped visit is a gap. Times fix the grid. A span gives bins of that width,
        counted back from the cutoff.
    aggregate : {"mean", "last", "sum", "count", "min", "max"} or dict, optional
        How the events of a bin become one value; a dict has a rule for each channel. An event falls
        into the bin that ends at or after it. An empty bin is a gap, or 0 for a sum or count.
    time_channel : bool, default=False
        Add the time as a last channel. Durations are in days, and dates in days since the
        series' first row.
    like : Panel or fitted estimator, optional
        Read the table as that one's training data was read. It supplies every option above but
        `samples`, `target` and a cutoff that was one date. A channel that the table lacks is a gap.

    Returns
    -------
    X : Panel
        Zone-aware times are in UTC in `X.times`.
    y : ndarray of shape (n_series,) or (n_series, n_targets)
        Only with a `target`. For a tuple, it is scikit-survival's structured array, with the fields
        "event" and "time". That time counts from the cutoff, in days for dates and durations.

    See Also
    --------
    from_wide : For a table with a column for each step.
    Panel.to_long : The way back.

    Examples
    --------
    >>> import pandas as pd
    >>> from shortts import from_long
    >>> visits = pd.DataFrame({"patient": ["b", "a", "b"], "day": [90, 0, 0], "bili": [2, 5, 1]})
    >>> cohort = pd.DataFrame({"patient": ["a", "b"], "age": [61, 47], "ill": [1, 0]})
    >>> X, y = from_long(
    ...     visits, id="patient", time="day", samples=cohort, cutoff=30, static="age", target="ill"
    ... )
    >>> X, X[1], y
    (Panel(2 series, 1 channel, 1 step, 1 covariate), array([[1.]]), array([1, 0]))
    """
    check_flag("time_channel", time_channel)
    options = {
        "id": id, "time": time, "values": values, "static": static, "variable": variable,
        "channels": channels, "cutoff": cutoff, "lookback": lookback, "categorical": categorical,
        "grid": grid, "aggregate": aggregate, "time_channel": time_channel,
    }  # fmt: skip
    if like is not None:
        known = reading_of(like, "from_long")
        if cutoff is None and known.pop("needs_cutoff", False):
            raise ValueError(
                "The training data was cut at one date, which would hide all that has happened "
                "since. Pass cutoff= too, with the date of these predictions."
            )
        options = known | {k: v for k, v in options.items() if v is not None and v is not False}
    return LongReader(table, samples, target, options, is_serving=like is not None).read()
