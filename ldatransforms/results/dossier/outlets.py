"""Which outlet published each of a story's articles, with one name for each outlet."""

import re
from collections import Counter
from typing import NamedTuple

from ldatransforms.results.dossier.coverage import Coverage
from ldatransforms.results.search.folding import folded

_HOST = re.compile(r"(?:https?://)?((?:[a-z\d-]+\.)+[a-z]{2,})\.?(?::\d+)?/?")
_SITE = re.compile(r"([^.]+)\.(?:(?:com?|net?|org?|gov?|edu|ac|mil)\.[a-z]{2}|[a-z]+)$")
# These host many publishers' accounts, so they are not their owners' news sites.
_PLATFORMS = ("baijiahao.baidu.com", "mp.weixin.qq.com")
# Unrelated outlets have these names under different endings, as china.com and china.com.cn do.
_COMMON_NAMES = {"china", "news", "gov", "abc", "times", "post"}

_NAME = (
    r"(?!据|本报|本网|本台|原标题|记者)[一-鿿A-Za-z\d]{1,10}?(?:[报网社台刊]|新闻|财经|科技|在线|之家|客户端)"
)
_DATELINE = re.compile(
    rf"(?:^|[\s【\[(（\"])(?P<name>{_NAME})(?:[(（][\w.]+[)）])?"
    r"(?:快?讯(?!息)|[一-鿿]{0,5}?\s?(?:\d+月)?\d+日\s?(?:[电讯](?![影视力话子])|消息|综合报道))"
    r"|^[A-Z][A-Za-z ,./\d]{2,30}\((?P<agency>[A-Z][A-Za-z ]{1,20})\) ?[-–—]"
)
_CREDIT = re.compile(
    r"(?<!图片)(?<!数据)(?<!视频)(?<!资料)(?:来源|來源|稿源|Source)\s*[:：]\s*(?P<name>[一-鿿A-Za-z\d]{2,14}?)(?=$|[^\w]|记者|作者|责任编辑|编辑|\d{4})"
)
_NO_OUTLET = re.compile(r"微信|微博|图片|网络|综合|本[站报网文]|原创|未知|等$|^[Xx]+$")
_EDITION = re.compile(r"(?<=报)(?:网|客户端|app)$|(?<=[社网闻])(?:客户端|app)$")


class Outlet(NamedTuple):
    """An outlet's name, or None where that is not known, and its articles, oldest first."""

    name: str | None
    articles: list[int]


def find_outlets(coverage: Coverage) -> list[Outlet]:
    """The outlets, largest first. An article with no source goes by its dateline or credit."""
    groups: dict[str, list[int]] = {}
    spellings: dict[str, Counter[str]] = {}
    for article, source in enumerate(coverage.table["source"].to_pylist()):
        key, name = outlet_of(source or credited(*coverage.ends[article]))
        groups.setdefault(key, []).append(article)
        spellings.setdefault(key, Counter())[name] += 1
    outlets = [
        Outlet(spellings[key].most_common(1)[0][0] or None, articles) for key, articles in groups.items()
    ]
    return sorted(outlets, key=lambda outlet: (outlet.name is None, -len(outlet.articles)))


def outlet_of(source: str) -> tuple[str, str]:
    """What all the spellings of an outlet share, and this spelling's name: m.163.com is 163.com."""
    plain = folded(source)
    if not (host := _HOST.fullmatch(plain)):
        return _EDITION.sub("", plain), source.strip()
    site = _SITE.search(host[1])
    if site is None or host[1] in _PLATFORMS:
        return host[1], host[1]
    if site[1] == "www":  # as in www.gov.cn
        return (name := site[0].removeprefix("www.")), name
    return site[0] if site[1] in _COMMON_NAMES else site[1], site[0]


def credited(opening: str, ending: str) -> str:
    """The outlet that a text's dateline names, or else its credit line, or else ""."""
    if dateline := _DATELINE.search(opening):
        return dateline["name"] or dateline["agency"]
    credit = _CREDIT.search(opening) or _CREDIT.search(ending)
    return credit["name"] if credit and not _NO_OUTLET.search(credit["name"]) else ""
