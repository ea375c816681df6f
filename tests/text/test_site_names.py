import pyarrow as pa
import pytest

from ldatransforms.text.articles import clean_articles, learn_additions, token_columns
from ldatransforms.text.settings import TokenizerSettings
from ldatransforms.text.tokens import Tokens

NEWS = [
    "Bridge reopens after months of repairs",
    "Library extends its evening hours",
    "Ferry crews agree on a new pay deal",
]


def cleaned(titles, source="", url=None, text=""):
    columns = {"text": text, "source": source, "url": url}
    batch = pa.record_batch(
        {"title": titles}
        | {name: pa.array([value] * len(titles), pa.string()) for name, value in columns.items()}
    )
    batch = pa.record_batch(token_columns(batch, TokenizerSettings()))
    tokens = Tokens.from_batch(batch)
    headlines, tokens = clean_articles(batch, tokens, learn_additions(batch, tokens), TokenizerSettings())
    return headlines.to_pylist(), tokens.to_lists(), tokens.title_lengths.tolist()


@pytest.mark.parametrize("ending", [" - Reedwire", " — Local - Reed Wire", "--国际", " - 芦苇见闻"])
def test_an_ending_of_many_headlines_leaves_headlines_and_tokens(ending):
    assert cleaned([title + ending for title in NEWS]) == cleaned(NEWS)


@pytest.mark.parametrize(
    "titles",
    [
        [f"{NEWS[0]} - Reedwire", f"{NEWS[1]} - Reedwire"],
        [f"{team} - Eastmere Rovers" for team in ("Westfold", "Reed City", "Heron Bay")],
        [f"{kind} of the cup final: Westfold - Eastmere Rovers" for kind in ("Preview", "Report", "Ratings")],
        [f"群岛代表团今天{deed}青岚—望潮峰会" for deed in ("启程出席", "抵达会场参加", "发表声明祝贺")],
        [*(f"{title} - Eastmere Rovers" for title in NEWS), "Eastmere Rovers win", "Eastmere Rovers lose"],
    ],
)
def test_an_ending_that_may_be_news_stays(titles):
    assert cleaned(titles)[0] == titles


@pytest.mark.parametrize(
    "publisher", [{"source": "The Reed Wire"}, {"url": "https://news.reedwire.example/1"}]
)
def test_an_ending_that_names_the_publisher_goes_at_once(publisher):
    assert cleaned([f"{NEWS[0]} - Reed Wire"], **publisher) == cleaned(NEWS[:1])


def test_a_title_that_is_just_the_source_is_no_title():
    assert cleaned(["Reed Wire"], "Reed Wire", text="Nothing more is known.")[0] == ["Nothing more is known"]
