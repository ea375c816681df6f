"""The single pass: each article in turn joins the best story over the threshold, or starts one."""

import numpy as np

from ldatransforms.clustering.compiling import kernel_entry, kernel_part, wide
from ldatransforms.clustering.divergence import js_bits
from ldatransforms.clustering.dormancy import dormant_match
from ldatransforms.clustering.groups.building import absorb, live, rebuild, start_group
from ldatransforms.clustering.groups.vectors import reweigh
from ldatransforms.clustering.online.choosing import best_story, join_subtopic, least_divergent
from ldatransforms.clustering.online.memory import (
    HYBRID,
    LDA_JS,
    Memory,
    count_slot,
    note_story,
    refresh,
    take_seat,
    unseat,
)
from ldatransforms.clustering.records import Groups, Record

_GROWTH_BETWEEN_CHECKS = 1.2
_MERGING_MARGIN = 0.5  # a merge retires an id, so it must be surer than an article's joining


@kernel_entry
def single_pass(memory: Memory, start: int, outcomes: np.ndarray) -> None:
    """Place an article for each of `outcomes`, from number `start` on."""
    articles, stories = memory.articles, memory.stories
    for number in range(start, start + len(outcomes)):
        article, outcome, story = articles.rows[number], outcomes[number - start], wide(0)
        if article.original >= 0:
            original = articles.rows[article.original]
            story = live(stories.rows, wide(original.story))
            article.subtopic, article.distance = original.subtopic, original.distance
        elif article.words or memory.rules.method == LDA_JS:
            story = _place(memory, number, outcome)
        if story:
            group = stories.rows[story]
            article.story, article.previous, group.head = story, group.head, number
            note_story(outcome, story)
            if memory.rules.method == HYBRID and article.original < 0:
                _mark_changed(memory.totals, group)
                memory.totals.changed += 1
                memory.totals.unrevised += 1
                if group.members >= max(2, group.due):
                    _merge_if_due(memory, story, outcome)


@kernel_part
def _place(memory: Memory, number: int, outcome: Record) -> int:
    """Add an original article to its story, which may be new, and give it a sub-topic."""
    rules, totals, articles, stories, seats, _, index = memory[:7]
    article, in_hand, spare = articles.rows[number], wide(0), len(stories.centroids) - 1
    woken = (
        dormant_match(seats.keys, stories.rows, articles, number, memory.hits) if totals.retirements else 0
    )
    if woken:
        stories.rows[woken].slot = take_seat(rules, totals, index, stories, seats, outcome)
        rebuild(memory.probe, stories, woken, spare, articles)
        refresh(rules, index, stories, seats, woken, outcome)

    start_group(stories, in_hand, in_hand, articles, number)
    centroid = stories.centroids[0]
    if rules.method == LDA_JS:
        if not centroid.mass:
            return 0
        story = least_divergent(stories, seats.rows, index.used_slots, rules.bar)
    else:
        count_slot(rules, index, centroid, wide(1))
        reweigh(centroid, index.frequencies, index.stories)
        count_slot(rules, index, centroid, wide(-1))
        story = best_story(memory, in_hand, rules.bar)

    if story:
        slot = stories.rows[story].slot
        if rules.method == HYBRID:
            found = join_subtopic(memory.probe, articles, stories, number, story, stories.mixtures[spare])
            article.subtopic, article.distance = found
        else:
            article.subtopic, article.distance = story, js_bits(stories.mixtures[0], stories.mixtures[slot])
        count_slot(rules, index, stories.centroids[slot], wide(-1))
        absorb(memory.probe, stories, in_hand, story)
    else:
        totals.stories += 1
        story = totals.stories
        _found_story(stories, story, take_seat(rules, totals, index, stories, seats, outcome))
    if not article.subtopic:
        totals.subtopics = totals.subtopics + 1 if rules.method == HYBRID else story
        article.subtopic, article.distance = (
            totals.subtopics,
            js_bits(stories.mixtures[0], stories.mixtures[0]),
        )
    refresh(rules, index, stories, seats, story, outcome)
    return story


@kernel_part
def _found_story(stories: Groups, story: int, slot: int) -> None:
    stories.rows[story], stories.centroids[slot] = stories.rows[0], stories.centroids[0]
    for topic in range(stories.mixtures.shape[1]):
        stories.mixtures[slot, topic] = stories.mixtures[0, topic]
    group = stories.rows[story]
    group.slot, group.head, group.tail = slot, -1, group.oldest


@kernel_part
def _mark_changed(totals: Record, story: Record) -> None:
    totals.changed += 0 if story.changed else story.members - 1
    story.changed = 1


@kernel_part
def _merge_if_due(memory: Memory, story: int, outcome: Record) -> None:
    """Merge a story with the best other, if any scores enough. The larger, or the older, keeps its id."""
    rules, totals, articles, stories, seats, merges, index = memory[:7]
    stories.rows[story].due = stories.rows[story].members * _GROWTH_BETWEEN_CHECKS + 1
    other = best_story(memory, story, rules.bar + _MERGING_MARGIN)
    if not other:
        return
    lead = stories.rows[story].members - stories.rows[other].members
    gone, kept = (other, story) if lead > 0 or (lead == 0 and story < other) else (story, other)
    source, target = stories.rows[gone], stories.rows[kept]
    _mark_changed(totals, stories.rows[other])
    count_slot(rules, index, stories.centroids[target.slot], wide(-1))
    absorb(memory.probe, stories, gone, kept)
    unseat(rules, index, stories, seats, gone)
    # The story that has just grown has the newest article, so its list goes first.
    newer, older = stories.rows[story], stories.rows[other]
    articles.rows[newer.tail].previous, outcome.relinked = older.head, newer.tail
    target.head, target.tail, target.due = newer.head, older.tail, 0
    source.merged_into, source.changed = kept, 0
    refresh(rules, index, stories, seats, kept, outcome)
    note_story(outcome, gone)
    entry = merges[totals.merges]
    entry.is_story, entry.id, entry.merged_into = 1, gone, kept
    totals.merges += 1
