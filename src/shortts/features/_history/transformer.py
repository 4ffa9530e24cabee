"""Statistics of each series as of its cutoff."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shortts._base.names import channel_labels
from shortts._base.schema import level_codes
from shortts._base.transformers import Feature, SeriesToTable
from shortts._kernels.history import features as kernel
from shortts._runtime import dispatch
from shortts._typing import Array, SeriesLike
from shortts.features._history import clock, columns
from shortts.panel import Panel, channel_names, ranks, read_span, span_label

# What an automatic window may span, in days if the times are dates or durations.
_ROUND_DAYS = np.array(
    [
        *(np.array([1, 5, 15, 60, 180, 360, 720]) / 1440),
        1,
        3,
        7,
        14,
        30,
        90,
        180,
        365,
        730,
        1825,
        3650,
    ]
)
_ROUND_FACTORS = np.array([1, 2, 3, 5, 10])
_SHARES_OF_HISTORY = (1 / 2, 1 / 6, 1 / 18)
_SAMPLED = 2000


class HistoryFeatures(SeriesToTable):
    """Statistics of each channel as of the cutoff, in real time: the features for records.

    Columns are named like ``bili__last``, ``bili__mean_30D`` for a window, and
    ``brand=acme__count`` for a level of a categorical channel. Covariates follow. Only observed
    values count. A statistic of nothing is NaN, and a count or sum of nothing is 0. Any length
    from 0 works, and the output is float64.

    Without a cutoff, time counts back from a series' last step or the end of its grid. Without
    times, a step is one unit. Dates and durations count in days.

    Parameters
    ----------
    statistics : str or sequence of str, optional
        Each is computed in each window, for the channels that it suits. The default is a broad
        choice, with the number and recency of all event times as the channel ``events``.

        - For numbers: "last", "first", "change" (from first to last), "prev1", "prev2", ... (the
          values before the last), "mean", "min", "max", "sum", "std" (with n - 1), "slope" (least
          squares, per unit of time), "median", "q25" or any other percentile, "mean_abs_change",
          "decayed_mean" and "decayed_sum".
        - For any channel: "count", "decayed_count", "since_last", "since_first", "distinct" and
          "changes" (between neighbouring values).
        - For each frequent level: "last", "first", "prev1", ... (as 0 or 1), "count",
          "decayed_count", "since_last", "since_first", "share" and "decayed_share".

        A decayed statistic covers the whole history, with the window's span as its half-life.
    windows : "auto" or a sequence of spans, default="auto"
        A window holds the events later than the cutoff minus its span, which is a number for
        numeric time, and otherwise a timedelta or text such as "30D". None among them is the whole
        history. "auto" gives that, and up to three round spans that suit the training data.
    n_jobs : int, optional
        The number of threads. None means one, and -1 all cores.

    Attributes
    ----------
    windows_ : tuple
        The spans of the windows, without the whole history.
    time_kind_ : {"steps", "numbers", "dates", "durations"}
        What the training series count time in. Later series must do the same.
    outputs_ : tuple of tuples
        The channel, level, statistic and window of each column but the covariates.
    n_features_out_ : int
        The number of output columns, with those of the covariates.
    n_channels_in_, n_steps_in_, n_features_in_ : int
        The training X's number of channels, greatest length, and size along its second axis.
    channel_names_in_, feature_names_in_, columns_in_ : sequence
        The names of its channels and, if it was a data frame, of its columns.
    shape_in_, fixed_width_, grid_in_, schema_in_ : object
        Its shape, time grid, categories and covariates, which later input is checked against.

    See Also
    --------
    from_long : Makes a Panel with times and cutoffs.
    SummaryStats : A few statistics that count in steps.

    Examples
    --------
    >>> import shortts as st
    >>> X = st.Panel([[1, 5, 6]], times=[0, 40, 50], cutoffs=[60], channel_names=["bili"])
    >>> history = st.HistoryFeatures(statistics=["mean", "since_last"], windows=[None, 30])
    >>> history.set_output(transform="pandas").fit_transform(X)
       bili__mean  bili__since_last  bili__mean_30  bili__since_last_30
    0         4.0              10.0            5.5                 10.0
    """

    _keeps_gaps = True
    _max_levels = 100

    def __init__(
        self,
        *,
        statistics: str | Sequence[str] | None = None,
        windows: Any = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.statistics = statistics
        self.windows = windows
        self.n_jobs = n_jobs

    def _encoded(self, panel: Panel) -> Panel:
        return panel

    def _as_one_block(self, X: SeriesLike) -> None:
        return None

    def _levels(self) -> dict[int, tuple[str, ...]]:
        return self.schema_in_["levels"] if self.schema_in_ else {}

    def _fit(self, panel: Panel, y: Any) -> None:
        statistics = None if self.statistics is None else columns.check_statistics(self.statistics)
        self.time_kind_ = clock.kind_of_time(panel)
        if is_automatic := isinstance(self.windows, str) and self.windows == "auto":
            spans = [None, *_suitable_windows(panel, self.time_kind_)]
        else:
            kind = self.time_kind_.replace("steps", "numbers")
            given = self.windows if np.ndim(self.windows) else [self.windows]
            spans = [
                None if span is None else read_span(span, "each window", kind) for span in given
            ]
        self.windows_ = tuple(dict.fromkeys(span for span in spans if span is not None))
        windows = [0] * any(span is None for span in spans) + list(range(1, len(self.windows_) + 1))
        outputs = columns.choose_outputs(
            statistics, windows, panel.n_channels, self._levels(), is_automatic
        )
        if not outputs:
            raise ValueError(
                f"No column is left: the statistics {statistics} do not suit these channels in the "
                f"windows {spans}. A decayed one needs a span, and a share needs categories."
            )
        self.outputs_: tuple[Any, ...] = tuple(map(tuple, outputs))
        self.n_features_out_ = len(outputs)

    def _fill_table(self, panel: Panel, out: Array, width: int) -> None:
        if (kind := clock.kind_of_time(panel)) != self.time_kind_ and panel.lengths.any():
            raise ValueError(
                f"HistoryFeatures was fitted on series that count time in {self.time_kind_}, but "
                f"these count it in {kind}. Read them as the training data was, with like=."
            )
        levels, codes = self._levels(), level_codes(self.schema_in_, panel)
        for c in levels.keys() - panel._categories.keys():
            if panel.lengths.any() and not np.isnan(panel._storage.channel(c)[1]).all():
                raise ValueError(
                    f"The channel {channel_names(panel)[c]!r} had categories in training. List it "
                    "in categorical=."
                )
        layout = columns.lay_out(
            self.outputs_, tuple(len(levels.get(c, ())) for c in range(len(codes)))
        )
        lookback = (panel._reading or {}).get("lookback") if panel.cutoffs is not None else None
        spans = np.array(
            [
                np.inf if span is None else clock.span_in_ticks(span)
                for span in (lookback, *self.windows_)
            ]
        )
        n_codes = [len(panel._categories.get(c, ())) for c in range(len(codes))]
        plan = columns.make_plan(
            layout, codes, n_codes, spans, clock.ticks_in_a_unit(self.time_kind_)
        )
        series, histories = clock.read_histories(panel)
        wanted = np.concatenate([codes[c] for c in levels] or [np.empty(0)])[
            layout.indicators[:, 1]
        ]

        def work(part: slice) -> None:
            some = histories[part.start : part.stop + 1]
            if not levels:
                dispatch.call(kernel.transform, series, some, plan, out=out)
                return
            samples = slice(some[0], some[-1])
            own = np.empty((some[-1] - some[0], layout.width))
            dispatch.call(
                kernel.transform,
                series._replace(
                    **{
                        k: getattr(series, k)[samples]
                        for k in ("starts", "clock_starts", "lengths", "cutoffs")
                    },
                    rows=np.arange(len(own)),
                ),
                some - some[0],
                plan,
                out=own,
            )
            dispatch.call(
                kernel.finish,
                own,
                layout.shares,
                layout.indicators[:, 0],
                wanted,
                series.rows[samples],
                width,
                out=out,
            )

        history_ns = (
            5.0 * width * len(panel)
            + 20 * series.values.size * min(1, panel.lengths.sum() / max(len(series.clock), 1))
        ) / (len(histories) - 1)
        dispatch.map_rows(work, len(histories) - 1, row_ns=history_ns, n_jobs=self.n_jobs)

    def _channels(self) -> list[tuple[int, str]]:
        names = self.channel_names_in_ or channel_labels(None, self.n_channels_in_)
        return list(enumerate(names))

    def _features(self) -> list[Feature]:
        channels = [*(name for _, name in self._channels()), "events"]
        owners = list(dict.fromkeys((c, level) for c, level, _, _ in self.outputs_))
        names = [
            channels[c] + (f"={self._levels()[c][level]}" if level >= 0 else "")
            for c, level in owners
        ]
        label_of = dict(zip(owners, channel_labels(names, len(names)), strict=True))
        endings = ["", *(f"_{span_label(span)}" for span in self.windows_)]
        return [
            Feature(
                f"{label_of[c, level]}__{name}{endings[window]}",
                c if c < self.n_channels_in_ else None,
            )
            for c, level, name, window in self.outputs_
        ]


def _suitable_windows(panel: Panel, kind: str) -> list[Any]:
    """Round shares of a fairly long history, but none shorter than the usual least gap."""
    rows = np.flatnonzero(panel.lengths)
    series, _ = clock.read_histories(panel[rows[:: -(-len(rows) // _SAMPLED)]])
    ages = series.cutoffs - series.clock[series.clock_starts]
    if not (ages > 0).any():
        return []
    counts = np.minimum(series.lengths - 1, 100)
    at = np.repeat(series.clock_starts, counts) + ranks(counts)
    gaps = series.clock[at + 1] - series.clock[at]
    least = np.quantile(gaps[gaps > 0], 0.1, method="lower") if (gaps > 0).any() else 0
    unit = clock.ticks_in_a_unit(kind)
    wanted = (
        np.maximum(np.quantile(ages[ages > 0], 0.75) * np.array(_SHARES_OF_HISTORY), least) / unit
    )
    found = []
    for span in wanted:
        is_calendar = unit > 1 and _ROUND_DAYS[0] <= span <= _ROUND_DAYS[-1]
        choices = _ROUND_DAYS if is_calendar else _ROUND_FACTORS * 10.0 ** np.floor(np.log10(span))
        found.append(
            clock.ticks_as_span(
                float(choices[np.abs(np.log(choices / span)).argmin()] * unit), kind
            )
        )
    return list(dict.fromkeys(found))[::-1]
