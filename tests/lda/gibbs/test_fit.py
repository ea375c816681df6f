from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ldatransforms import progress
from ldatransforms.errors import UserError
from ldatransforms.lda.counts import TopicCounts
from ldatransforms.lda.gibbs import sampler as sampler_module
from ldatransforms.lda.gibbs.fit import fit_gibbs
from ldatransforms.lda.gibbs.sampler import GibbsSampler
from ldatransforms.lda.gibbs.sparse import SparseChain

each_sampler = pytest.mark.usefixtures("either_sampler")

WORDS, TOPICS = 400, 8
ALPHA, BETA = np.linspace(0.05, 0.3, TOPICS), 0.05
PLANTED = np.random.default_rng(0).dirichlet(np.full(WORDS, BETA), TOPICS)


def planted_corpus(documents, seed=0, length=60):
    random = np.random.default_rng(seed)
    bags = random.multinomial(length, random.dirichlet(ALPHA, documents) @ PLANTED)
    return np.arange(documents + 1) * length, np.repeat(np.tile(range(WORDS), documents), bags.ravel()), WORDS


def overlaps(first, second):
    """The probability that each topic of `first` has in common with each of `second`."""
    return np.minimum(first[:, None], second[None]).sum(axis=2)


def as_start(word_topic):
    return TopicCounts(np.array(word_topic, np.float32), np.full(len(word_topic[0]), 0.1), 0.01, 0, 0.0)


@each_sampler
def test_recovers_planted_topics_and_priors():
    # About every other chain settles with a small topic lost and a large one split, so take the likeliest.
    fits = [fit_gibbs(*planted_corpus(1000), TOPICS, seed=seed, threads=1) for seed in range(8)]
    counts = max(fits, key=lambda fit: fit.log_likelihood)
    shared = overlaps(PLANTED, counts.word_probabilities().T)

    assert shared.max(axis=1).min() > 0.9
    assert counts.doc_topic_prior[shared.argmax(axis=1)] == pytest.approx(ALPHA, rel=0.2, abs=0.02)
    assert counts.topic_word_prior == pytest.approx(BETA, rel=0.3)
    assert counts.sweeps < 300


def test_holds_the_papers_priors_for_exactly_the_sweeps_asked():
    counts = fit_gibbs(*planted_corpus(50), 4, sweeps=37, paper_priors=True)
    assert (counts.sweeps, counts.topic_word_prior, set(counts.doc_topic_prior)) == (37, 0.01, {12.5})


def test_holds_the_first_priors_only_for_part_of_a_fit():
    corpus = planted_corpus(50)
    sampler = GibbsSampler(*corpus, 4, held_sweeps=20)
    first = sampler.topic_word_prior
    sampler.sweep(29)
    assert sampler.topic_word_prior == first
    sampler.sweep()
    assert sampler.topic_word_prior < first
    assert fit_gibbs(*corpus, 4, sweeps=10).topic_word_prior < first


@each_sampler
def test_result_depends_on_the_seed_but_not_on_threads():
    corpus = planted_corpus(2400)
    first, *others = (fit_gibbs(*corpus, 20, sweeps=12, threads=threads) for threads in (1, 2, 8))
    for other in others:
        assert np.array_equal(first.word_topic, other.word_topic)
        assert np.array_equal(first.doc_topic_prior, other.doc_topic_prior)
    assert not np.array_equal(first.word_topic, fit_gibbs(*corpus, 20, sweeps=12, seed=1).word_topic)


@each_sampler
def test_steps_add_up_to_a_fit():
    corpus = planted_corpus(200)
    sampler = GibbsSampler(*corpus, TOPICS, held_sweeps=10)
    for count in (3, 0, 11, 21):
        sampler.sweep(count)
        sampler.log_likelihood()
    assert np.array_equal(sampler.counts().word_topic, fit_gibbs(*corpus, TOPICS, sweeps=35).word_topic)


def test_changes_to_the_sparse_sampler_without_changing_a_count():
    corpus, start = planted_corpus(100), as_start(np.eye(WORDS, 250) * 7)
    sampler = GibbsSampler(*corpus, 250, start=start)
    sampler.sweep(9)
    dense, sampler._chain = (sampler.counts().word_topic, sampler.doc_topic()), sampler._chain.to_sparse()
    assert np.array_equal(dense[0], sampler.counts().word_topic)
    assert np.array_equal(dense[1], sampler.doc_topic())

    sampler = GibbsSampler(*corpus, 250, start=start)
    sampler.sweep(45)
    assert isinstance(sampler._chain, SparseChain)
    own = sampler.counts().word_topic - start.word_topic
    assert own.min() == 0 and np.array_equal(own.sum(axis=1), np.bincount(corpus[1], minlength=WORDS))
    assert np.array_equal(own.sum(axis=0), sampler.doc_topic().sum(axis=0))


@each_sampler
def test_many_blocks_are_as_likely_as_one(monkeypatch):
    corpus, likelihoods = planted_corpus(600), []
    start = as_start(PLANTED.T * 500)  # so that both chains settle in the same mode
    for parts in (1, 16):
        monkeypatch.setattr(sampler_module, "choose_parts", lambda *_, parts=parts: parts)
        likelihoods.append(fit_gibbs(*corpus, TOPICS, sweeps=50, threads=1, start=start).log_likelihood)
    assert likelihoods[1] == pytest.approx(likelihoods[0], rel=0.005)


@each_sampler
@settings(max_examples=60, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    documents=st.lists(st.lists(st.integers(0, 5), max_size=40), max_size=12),
    topics=st.sampled_from([1, 2, 15, 16, 17, 32, 100, 150, 256, 300]),
    parts=st.sampled_from([1, 2, 8]),
)
def test_every_token_is_counted_once(monkeypatch, documents, topics, parts):
    monkeypatch.setattr(sampler_module, "choose_parts", lambda *_: parts)
    word_ids = np.array([word for document in documents for word in document], np.int32)
    sampler = GibbsSampler(np.cumsum([0, *map(len, documents)]), word_ids, 7, topics, threads=1)
    sampler.sweep(21)
    counts, doc_topic = sampler.counts(), sampler.doc_topic()

    assert doc_topic.sum(axis=1).tolist() == list(map(len, documents))
    assert counts.word_topic.sum(axis=1).tolist() == np.bincount(word_ids, minlength=7).tolist()
    assert counts.word_topic.sum(axis=0).tolist() == doc_topic.sum(axis=0).tolist()
    assert np.isfinite(counts.log_likelihood)
    assert (counts.doc_topic_prior > 0).all() and 0 < counts.topic_word_prior < np.inf


@pytest.mark.parametrize("topics", [3, 1000])
@pytest.mark.parametrize("documents", [[], [[], []], [[0]], [[], [0, 1, 1], []]])
def test_tiny_corpora_stop_early(documents, topics):
    word_ids = np.array([word for document in documents for word in document], np.int32)
    counts = fit_gibbs(np.cumsum([0, *map(len, documents)]), word_ids, len(set(word_ids)), topics)
    assert counts.word_topic.shape == (len(set(word_ids)), topics)
    assert counts.word_topic.sum() == len(word_ids)
    assert counts.sweeps < 300


def test_takes_a_slice_of_a_corpus_and_leaves_it_unchanged():
    offsets, word_ids, words = planted_corpus(20)
    offsets.flags.writeable = word_ids.flags.writeable = False
    counts = fit_gibbs(offsets[5:9], word_ids, words, 3, sweeps=2)
    assert np.array_equal(counts.word_topic.sum(axis=1), np.bincount(word_ids[300:480], minlength=words))


@each_sampler
def test_counts_stay_exact_past_what_float32_can_count():
    # One topic's total and its count of word 0 both start at 2**24, where adding 1 to a float32 does nothing.
    word_ids = np.tile([0, 0, 0, 0, 1, 1], 250)
    sampler = GibbsSampler(np.arange(1501), word_ids, 2, 2, start=as_start([[2**24, 0], [0, 5000]]))
    sampler.sweep(5)
    own = sampler.doc_topic().sum(axis=0)

    assert own[0] > 900
    assert sampler._rounds.totals[:2].tolist() == [2**24 + own[0], 5000 + own[1]]
    assert sampler._chain.word_counts().sum(dtype=np.int64) == 2**24 + 5000 + 1500


@each_sampler
@pytest.mark.parametrize(("documents", "words"), [(1, 700), (700, 1)])
def test_long_documents_and_common_words_outgrow_16_bits(documents, words):
    offsets = np.linspace(0, 70_000, documents + 1).astype(int)
    sampler = GibbsSampler(offsets, np.arange(70_000) % words, words, 1)
    sampler.sweep()
    assert sampler.doc_topic().sum() == sampler.counts().word_topic.sum() == 70_000


@each_sampler
def test_a_warm_start_keeps_topic_ids_and_counts():
    old = fit_gibbs(*planted_corpus(200), TOPICS)
    new = fit_gibbs(*planted_corpus(2000, seed=1), TOPICS, seed=1, start=old)

    shared = overlaps(old.word_probabilities().T, new.word_probabilities().T)
    assert shared.argmax(axis=1).tolist() == list(range(TOPICS))
    assert (new.word_topic >= old.word_topic).all()
    assert new.word_topic.sum() == 2200 * 60


def test_a_few_new_documents_barely_move_alpha():
    old = replace(as_start(PLANTED.T * 20_000), doc_topic_prior=ALPHA)
    new = fit_gibbs(*planted_corpus(2), TOPICS, start=old)
    assert new.doc_topic_prior == pytest.approx(ALPHA, rel=0.02)


def test_refuses_what_the_kernels_cannot_hold():
    offsets = np.array([0, 2])
    for word_ids, topics, start in (
        ([0, 2], 2, None),
        ([-1, 0], 2, None),
        ([0, 1], 0, None),
        ([0, 1], 3, as_start(np.ones((2, 2)))),
    ):
        with pytest.raises(ValueError):
            fit_gibbs(offsets, np.array(word_ids), 2, topics, start=start)
    with pytest.raises(UserError, match="at most 2,147,483,647 tokens"):
        fit_gibbs(offsets, np.array([0, 1]), 2, 1, start=as_start([[2**30], [2**30]]))


def test_shows_progress():
    shown = []

    @contextmanager
    def display(description, total):
        done = []
        yield done.append
        shown.append((total, sum(done)))

    corpus = planted_corpus(20)
    fit_gibbs(*corpus, 3, sweeps=10)  # compiling has a notice of its own
    with progress.shown_by(display):
        fit_gibbs(*corpus, 3, sweeps=25)
        counts = fit_gibbs(*corpus, 3)
    assert shown == [(25, 25), (None, counts.sweeps)]
