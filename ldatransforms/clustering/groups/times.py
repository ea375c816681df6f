"""When a group's articles came out. A small sample stands for them, so one wrong date changes little."""

import math

import numpy as np

from ldatransforms.clustering.compiling import kernel_entry, kernel_part
from ldatransforms.clustering.records import SAMPLE, Record

_FRESH_DAYS, _FADING_DAYS = 3.0, 7.0


@kernel_entry
def apart(days: float) -> float:
    """A gap on a scale from 0 to 1: a day is 0.33, a week 0.57 and a year 0.91."""
    root = math.sqrt(abs(days))
    return root / (root + 2)


@kernel_part
def fading(one: Record, other: Record) -> np.float32:
    """From 1, for groups that overlap in time or have no dates, down to a half for those years apart."""
    gap = max(one.first - other.last, other.first - one.last) - np.float32(_FRESH_DAYS)
    return np.float32(1 - 0.5 * gap / (gap + _FADING_DAYS) if gap > 0 else 1)


@kernel_part
def _lot(article: int, time: float) -> int:
    """The sample is the articles with the lowest lots, so it is the same however the group was formed."""
    return (article * 0x9E3779B1 & 0xFFFFFFFF) + (math.isnan(time) << 32)


@kernel_part
def add_times(source: Record, target: Record) -> None:
    """Add the times of one group to another's. Call it before their `members` are added."""
    count = min(target.members, SAMPLE)
    for at in range(min(source.members, SAMPLE)):
        article, time = source.sample[at], source.times[at]
        place, count = count, min(count + 1, SAMPLE)
        while place and _lot(article, time) < _lot(target.sample[place - 1], target.times[place - 1]):
            place -= 1
            if place + 1 < SAMPLE:
                target.sample[place + 1], target.times[place + 1] = target.sample[place], target.times[place]
        if place < SAMPLE:
            target.sample[place], target.times[place] = article, time
    if math.isnan(target.first):
        target.first, target.last = source.first, source.last
    elif not math.isnan(source.first):
        target.first, target.last = min(target.first, source.first), max(target.last, source.last)
    while count and math.isnan(target.times[count - 1]):
        count -= 1
    # The median is the sampled time that is nearest to the others.
    least = math.inf
    for at in range(count):
        distance = 0.0
        for other in range(count):
            distance += abs(target.times[at] - target.times[other])
        if distance < least:
            least, target.median = distance, target.times[at]
    target.spread = 0
    for at in range(count):
        target.spread += apart(np.float64(target.times[at] - target.median)) / count


@kernel_part
def closest_gap(small: Record, large: Record) -> float:
    """How far, on average, the times of one dated group are from the nearest known time of another."""
    total, count = 0.0, 0
    for at in range(min(small.members, SAMPLE)):
        time = small.times[at]
        if not math.isnan(time):
            gap = min(abs(time - large.first), abs(time - large.last))
            for other in range(min(large.members, SAMPLE)):
                distance = abs(time - large.times[other])
                gap = distance if distance < gap else gap
            total, count = total + apart(np.float64(gap)), count + 1
    return total / count
