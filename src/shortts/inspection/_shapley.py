"""Shapley values of groups of players, each split among its players as Owen values.

Each method names the background series (`others`) and the coalitions to predict with each. From
predictions of shape (coalitions, others), it gives each player's value and each group's standard
error. The empty and the full coalition are not among them: those are the series themselves.
"""

import itertools

import numpy as np
from scipy.special import beta

from shortts._typing import Array


class Enumeration:
    """Every coalition, with every background series."""

    def __init__(self, groups: Array, n_background: int) -> None:
        n_groups, coalitions, weights = int(groups[-1]) + 1, [], []
        outer = _subsets(n_groups - 1)
        for group, size in enumerate(np.bincount(groups)):
            inner, is_member = _subsets(size), groups == group
            found = np.insert(outer, group, False, axis=1)[:, None, groups].repeat(len(inner), 1)
            found[..., is_member] = inner
            before = inner.sum(axis=1, keepdims=True) - inner
            signed = np.where(inner, 1, -1) * _chance(before, size)
            weight = np.zeros(found.shape)
            weight[..., is_member] = _chance(outer.sum(axis=1), n_groups)[:, None, None] * signed
            coalitions.append(found.reshape(-1, len(groups)))
            weights.append(weight.reshape(-1, len(groups)))
        distinct, places = np.unique(np.vstack(coalitions), axis=0, return_inverse=True)
        self._weights = np.zeros(distinct.shape)
        np.add.at(self._weights, places.ravel(), np.vstack(weights))
        self._coalitions, self._n_groups = distinct[1:-1], n_groups
        self.others, self.n_coalitions = np.arange(n_background), len(distinct) - 2

    @staticmethod
    def cost(sizes: list[int], n_background: int) -> int:
        """The predictions for one series, given the players in each group."""
        partial = sum(2**size - 2 for size in sizes) * 2 ** (len(sizes) - 1)
        return (2 ** len(sizes) - 2 + partial) * n_background

    def coalitions(self, chosen: slice, others: slice) -> Array:
        return self._coalitions[chosen, None].repeat(len(self.others[others]), axis=1)

    def values(self, mixed: Array, background: Array, own: float) -> tuple[Array, Array]:
        worths = np.concatenate([[background.mean()], mixed.mean(axis=1), [own]])
        return (worths - worths[0]) @ self._weights, np.zeros(self._n_groups)


class Permutations:
    """Random orders of the players that keep each group together, each followed by its reverse.

    Each order has a background series of its own while there are enough, as those differ more than
    orders do.
    """

    def __init__(
        self, groups: Array, background: Array, max_evals: int, rng: np.random.Generator
    ) -> None:
        """`background` holds the predictions, of shape (series, outputs)."""
        n_pairs, n_players = max_evals // self.cost(groups, 1), len(groups)
        # A systematic sample along the sorted predictions is typical of them, even if it is small.
        order = np.lexsort((background.max(axis=1), background.argmax(axis=1)))
        places = (np.arange(2 * n_pairs) + rng.random()) / (2 * n_pairs)
        self.others, self.n_coalitions = order[(places * len(order)).astype(int)], n_players - 1
        self._starts = np.unique(groups, return_index=True)[1]
        outer, inner = (rng.random((n_pairs, n)) for n in (len(self._starts), n_players))
        turns = np.lexsort((inner, outer[:, groups])).argsort(axis=1)
        self._turns = np.hstack([turns, n_players - 1 - turns]).reshape(-1, n_players)

    @staticmethod
    def cost(groups: Array, n_pairs: int) -> int:
        return 2 * (len(groups) - 1) * n_pairs

    def coalitions(self, chosen: slice, others: slice) -> Array:
        return self._turns[others] <= np.arange(self.n_coalitions)[chosen, None, None]

    def values(self, mixed: Array, background: Array, own: float) -> tuple[Array, Array]:
        gains = np.diff(mixed, axis=0, prepend=background[None, self.others], append=own)
        gains = np.take_along_axis(gains.T, self._turns, axis=1)
        values = np.average(gains, axis=0, weights=1 / np.bincount(self.others)[self.others])
        # The sample's mean prediction is not quite the background's. The least certain values make
        # up the difference, so a player that never mattered stays at zero.
        shares = next(x for x in (gains.var(axis=0), abs(values), np.ones(len(values))) if x.any())
        values += (own - background.mean() - values.sum()) * shares / shares.sum()
        return values, self._standard_error(np.add.reduceat(gains, self._starts, axis=1))

    def _standard_error(self, gains: Array) -> Array:
        """From the differences between neighbours, as for any systematic sample. It errs high."""
        if (is_repeat := np.diff(self.others) == 0).any():
            # Every background series was used, so only the orders are left to chance.
            return np.sqrt(np.mean(np.diff(gains, axis=0)[is_repeat] ** 2, axis=0) / 2 / len(gains))
        pairs = (gains[::2] + gains[1::2]) / 2
        return np.sqrt(np.mean(np.diff(pairs, axis=0) ** 2, axis=0) / 2 / len(pairs))


def _subsets(size: int) -> Array:
    return np.array(list(itertools.product([False, True], repeat=size)), bool)


def _chance(before: Array, n_players: int) -> Array:
    """The chance that a player comes right after a given set of `before` others."""
    return beta(before + 1, n_players - before)
