"""The tones, and the order in which a person hears them."""

from typing import Literal

import numpy as np
from scipy import stats

Feature = Literal["duration", "direction", "loudness", "speed", "frequency"]
FEATURES: tuple[Feature, ...] = ("duration", "direction", "loudness", "speed", "frequency")
DURATION, DIRECTION = 0, 1
PITCHES = 5  # within the low and within the high frequency range
BLOCK, PAIR, PAIR_TARGETS = 10, 20, 5

# Of the 32 kinds of tone, as (kind, feature). 1 is long, down, loud, fast and high.
KINDS = (np.arange(32)[:, None] >> np.arange(4, -1, -1)) & 1
# (configuration, kind): duration and direction together make the category.
IS_TARGET = np.arange(4)[:, None] == np.arange(32) >> 3
TARGET_KINDS, OTHER_KINDS = 8, 24  # in any configuration
RISING = np.array([True, False, True, False])  # by configuration


def kind_of(tone: np.ndarray) -> np.ndarray:
    """The 160 tones are numbered kind by kind."""
    return tone // PITCHES


def draw_tones(
    configuration: np.ndarray, trials: int, min_targets: int, rng: np.random.Generator
) -> np.ndarray:
    """(person, trial). Each 20 trials hold every combination of duration and direction 5 times."""
    shape = (len(configuration), -(-trials // PAIR))
    counts = np.arange(min_targets, PAIR_TARGETS - min_targets + 1)
    chances = stats.hypergeom.pmf(counts, PAIR, PAIR_TARGETS, BLOCK)
    first = rng.choice(counts, shape, p=chances / chances.sum())[..., None]
    others = rng.permuted(np.broadcast_to(np.repeat([1, 2, 3], 5), (*shape, 15)), axis=-1)
    # Targets stand at both ends of a pair of blocks, and then each block is shuffled.
    line = np.concatenate([np.zeros((*shape, PAIR_TARGETS), int), others], -1)
    line = np.take_along_axis(line, (np.arange(PAIR) + PAIR_TARGETS - first) % PAIR, -1)
    offset = rng.permuted(line.reshape(*shape, 2, BLOCK), axis=-1).reshape(shape[0], -1)
    combination = (configuration[:, None] + offset) % 4
    return (combination * 8 * PITCHES + rng.integers(8 * PITCHES, size=offset.shape))[:, :trials]
