"""Chooses the features of each program, and favours those that the tool rewrites."""

from __future__ import annotations

import random
from collections.abc import Iterable, Mapping, Sequence

from .subjects import Trial

# A few at a time, so that one feature's ops do not always stand in the way of a pass.
_FEATURE_COUNTS = (1, 2, 2)
_EVEN_SHARE = 0.2  # of the draws, whatever the tool does
_GAIN_OF_TIDYING = 0.2
_CREDIT = 3


def choose_features(weights: Mapping[str, float], generator: random.Random) -> frozenset[str]:
    """The features of one program."""
    count = generator.choice(_FEATURE_COUNTS)
    return frozenset(generator.choices(list(weights), list(weights.values()), k=count))


def gain_of(trial: Trial) -> float:
    """How much of the pass a trial put to the test, from 0 to 1."""
    if trial.failure:
        # More of the same crash or error would cost time and show nothing.
        return float(trial.failure.kind == "wrong output")
    if trial.undecided or not trial.is_rewritten:
        return 0
    return _GAIN_OF_TIDYING if trial.is_only_tidied else 1


class Schedule:
    """The weights of the features in each batch.

    A batch learns only from the first half of those before it. So it need not wait for the
    others, and is the same however many of them run at once.
    """

    def __init__(self, features: Sequence[str]) -> None:
        self._tries = dict.fromkeys(features, 0.0)
        self._gains = dict.fromkeys(features, 0.0)
        self._history = [self._weights()]  # after each number of batches

    def record(self, batch: Iterable[tuple[frozenset[str], float]]) -> None:
        """Takes in the features and the gain of each program of the next batch."""
        for features, gain in batch:
            for feature in features:
                # The fewer features a program has, the more it says about each.
                self._tries[feature] += 1 / len(features)
                self._gains[feature] += gain / len(features)
        self._history.append(self._weights())

    def weights_for(self, batch: int) -> Mapping[str, float] | None:
        """None until enough batches have been recorded."""
        return self._history[batch // 2] if batch // 2 < len(self._history) else None

    def _weights(self) -> dict[str, float]:
        # Each feature is credited with a few tries at the mean gain, so that luck counts for less.
        # The power widens the gaps, which features narrow by sharing programs.
        mean = (sum(self._gains.values()) + _GAIN_OF_TIDYING) / (sum(self._tries.values()) + 1)
        merits = {
            feature: ((self._gains[feature] + _CREDIT * mean) / (tries + _CREDIT)) ** 2
            for feature, tries in self._tries.items()
        }
        total = sum(merits.values())
        return {
            feature: _EVEN_SHARE / len(merits) + (1 - _EVEN_SHARE) * merit / total
            for feature, merit in merits.items()
        }
