"""Beam transforms over the plain library. They take and give Arrow record batches of articles.

For a corpus too large to shuffle, they take and give `Shard` descriptors instead: see `ReadArticles`.
"""

from ldatransforms.transforms.classify import Classify, TrainClassifier
from ldatransforms.transforms.clusters import ClusterArticles
from ldatransforms.transforms.order import OrderArticles
from ldatransforms.transforms.read import ReadArticles, ToArticles
from ldatransforms.transforms.stream import ClusterStream
from ldatransforms.transforms.tokens import Tokenize
from ldatransforms.transforms.topics import FitLda, InferTopics
from ldatransforms.transforms.write import WriteResults

__all__ = [
    "Classify",
    "ClusterArticles",
    "ClusterStream",
    "FitLda",
    "InferTopics",
    "OrderArticles",
    "ReadArticles",
    "ToArticles",
    "Tokenize",
    "TrainClassifier",
    "WriteResults",
]
