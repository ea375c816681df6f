"""The names that crawlers and analysts give to the fields of an article."""

import re
import unicodedata
from functools import lru_cache

# For each field, groups of equally good names, best first. Case, spaces and punctuation are ignored, and
# so are a leading word such as "news" or 新闻 and a closing remark in brackets.
_GROUPS = {
    "id": [
        "id",
        "docno docid guid uuid aid nid 编号 編號",
        "_id 序号 序號",
    ],
    "title": [
        "title headline contenttitle webtitle titles headlines biaoti 标题 標題 题目 題目 题名 題名",
        "subject heading titlename 篇名 标题名称 標題名稱",
    ],
    "text": [
        "text content body article fulltext maintext bodytext textcontent contenttext fullcontent "
        "contents texts zhengwen neirong "
        "正文 内容 內容 内文 內文 全文 文本 正文内容 正文內容 文本内容 文本內容 文章",
        "rawcontent rawtext richcontent "
        "contenthtml bodyhtml htmlcontent htmlbody paragraph paragraphs detail details document story post "
        "详情 詳情 详细内容 詳細內容",
        "description desc 描述",
        "summary abstract 摘要",
        "snippet excerpt digest intro lead brief 简介 簡介 导语 導語 概要",
        "html",
    ],
    "published": [
        "published",
        "publishedat publishedon publishtime publishdate publishedtime publisheddate publishdatetime "
        "datepublished datepublish publicationdate publicationtime webpublicationdate pubdate pubtime "
        "publishat ptime releasetime releasedate posttime postdate postedat "
        "发布时间 發布時間 發佈時間 发布日期 發布日期 發佈日期 发表时间 發表時間 发表日期 發表日期 "
        "报道时间 報導時間 报道日期 報導日期 发文时间 發文時間 发稿时间 發稿時間 出版日期 刊登日期 "
        "发稿日期 發稿日期 发文日期 發文日期 刊登时间 刊登時間",
        "date time datetime shijian riqi 时间 時間 日期 日期时间 日期時間",
        "timestamp createdat created createtime createdtime createdate ctime showtime focusdate seendate "
        "创建时间 創建時間 时间戳 時間戳",
        "updated updatedat updatetime 更新时间 更新時間",
    ],
    "source": [
        # In exports from WeChat and Weibo the account is the outlet, and `source` may be the author's phone.
        "公众号 公眾號 公众号名称 公眾號名稱 公众号名 公众号昵称 微信公众号",
        "screenname 用户昵称 用戶暱稱 博主昵称",
        "source 来源 來源",
        "sourcename src media medianame publisher publication outlet 媒体 媒體 媒体名称 媒體名稱 出处 出處",
        "site sitename website sourcedomain domain 网站 網站 来源网站 來源網站",
        "accountname mpname wechatname gzhname sourcetitle "
        "账号名称 帐号名称 博主 发布者 發布者 发布账号 报纸 報紙",
        "nickname account 昵称 暱稱 用户名 账号 帐号",
    ],
    "url": [
        "url",
        "link href uri weburl docurl permalink 链接 連結 鏈接 网址 網址 链接地址",
        "sourceurl pageurl 原文链接 原文連結",
    ],
    "label": ["label"],
}
_LEADING_WORD = re.compile(r"^(?:news|article|post|story|doc|item|新闻|新聞|文章|微博|资讯|資訊)")
_NO_CLASS = re.compile(
    r"(?i)sheet ?\d*$|工作表|^(?:news|docs?|hits|posts|rows|stories|values?|response)$"
    r"|list|data|article|item|result|record|entries|content"
)
_REMARK = re.compile(r"(?<=\S)\s?[(（][^()（）]{0,20}[)）]\s*$")
_RANKS = {
    name: (field, 2 * rank)
    for field, groups in _GROUPS.items()
    for rank, group in enumerate(groups)
    for name in group.split()
}

# Any other name that says "publishing time", such as dateTimePub, ranks just ahead of `date` and `time`.
_TIME_WORD = "(?:date|time|timestamp|ts|at|on|utc|gmt|str|local)"
_PUBLISHING = "(?:first|original|web)?(?:pub|publish|published|publishing|publication|released?)"
_PUBLISHING_TIME = re.compile(
    rf"{_TIME_WORD}+{_PUBLISHING}|{_PUBLISHING}{_TIME_WORD}+|完整日期|(?:首发|推送|发博|发帖|刊发|见报)(?:时间|日期)"
)
_PUBLISHING_RANK = _RANKS["date"][1] - 1

# From this rank on, a text column holds a summary and not the article's body.
SUMMARY_RANK = _RANKS["description"][1]
# From this rank on, a time column may hold the time of the crawl.
CRAWL_TIME_RANK = _RANKS["timestamp"][1]


@lru_cache(4096)
def plain_name(column: str) -> str:
    """A column's name without case, width, spaces or punctuation."""
    return "_id" if column == "_id" else re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", column).lower())


@lru_cache(4096)
def recognise(column: str) -> tuple[str, int] | None:
    """The field that a column's name suggests, and its rank among that field's names (0 is best)."""
    name = plain_name(_REMARK.sub("", column))
    stem = _LEADING_WORD.sub("", name)
    if name in _RANKS:
        return _RANKS[name]
    if stem not in _RANKS:
        return ("published", _PUBLISHING_RANK) if _PUBLISHING_TIME.fullmatch(stem) else None
    field, rank = _RANKS[stem]
    # `id` wins over `post_id`, but `title` and `news_title` rank equally, so that the user is asked.
    return field, rank + (field not in ("title", "text"))


def field_of(column: str) -> str:
    """The field that a column's name suggests, or ""."""
    return (recognise(column) or ("", 0))[0]


def is_class(name: str) -> bool:
    """Whether a sheet's or list's name can be a label, as "sport" can but "Sheet1" and "items" cannot."""
    return not _NO_CLASS.search(name)


def holds_words(column: str) -> bool:
    """Whether a column's name suggests the title or the text."""
    return field_of(column) in ("title", "text")
