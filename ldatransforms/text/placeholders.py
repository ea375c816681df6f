"""Titles that say nothing of their article: a site's name, an error page's, or a stand-in for none."""

import numpy as np
import pyarrow as pa

from ldatransforms.text.patterns import matches

# The last word of an English outlet's name.
ENGLISH_OUTLET = (
    "News|Times|Post|Herald|Tribune|Journal|Gazette|Chronicle|Telegraph|Guardian|Observer|Daily|Online"
    "|Magazine|Press|Reuters|Bloomberg|BBC|CNN"
)
_STAND_IN = (
    r"(?:无|暂无|没有|默认|文章|网页|页面)?标题(?:文档|页)?|无题|未命名(?:文档)?|新建.{0,4}文档|(?:网站)?[首主]页"
    r"|(?:新闻|文章|资讯|内容)?(?:正文|详情|内容|列表)页?|新闻|资讯|(?:正在)?(?:加载|跳转)中?|(?:用户)?登录"
    r"|(?i:untitled(?: document| page)?|no (?:title|headline)|title|headline|null|none|nan|n/a|undefined"
    r"|home(?: ?page)?|index|default|article|document|(?:latest |breaking )?news|loading|redirecting"
    r"|(?:log|sign) ?in|removed|deleted)"
)
_ERROR = (
    r"(?i:(?:(?:http |error )*[45][0-9][0-9]\W*)?(?:error|(?:page |file )?not found|forbidden|access denied"
    r"|bad (?:gateway|request)|service (?:temporarily )?unavailable|internal server error|too many requests"
    r"|just a moment|attention required|are you a robot)|(?:http |error )*(?:40[0-4]|50[0-4])(?:错误|页面)*)"
    r"|(?:404\W*)?(?:(?:很?抱歉|对不起)\W*)?(?:您?[访查][问看找]的|该|此)?(?:页面|网页|文章|内容)"
    r"(?:不存在|未找到|没有找到|找不到了?|已?被?删除)|找不到(?:页面|网页)|出错[了啦]|(?:系统|错误)提示|提示信息"
    r"|访问(?:被拒绝|受限|异常)|(?:百度)?(?:安全|人机)验证|验证码"
)
# Only short names count, since a whole headline can end like a site's name: 名将退出法网, 巨头收购视频网站.
_SITE = (
    r"[一-鿿]{1,2}[^\x00-\x7f电落联断入上法澳温美破触收]网|[一-鿿]{2,4}(?:[日晚时商早晨]报|在线|之家)"
    r"|[一-鿿]{0,2}(?:新闻|资讯|财经|体育|娱乐|科技)(?:中心|频道|首页|客户端)?"
    r"|[一-鿿]{1,5}(?:新闻|资讯|信息|日报|政府|政府门户)网站?|中国[一-鿿]{2}报"
    r"|(?i:(?:[a-z0-9-]+\.)+(?:com|cn|net|org|tw|hk|uk))"
    # Without "The", such a name cannot be told from a headline: Trump Attacks Press.
    rf"|The (?:[A-Z]\w+ )?(?:{ENGLISH_OUTLET})|(?:BBC|CNN|Reuters|Bloomberg)(?: News)?(?: 中文)?"
)
_MOTTO = r"[^|｜丨_]{0,16}(?:门户|门户网站|资讯站|[资讯闻体息]平台|新媒体)|Cloudflare|Breaking News.*"
_PIECE = rf"(?:{_STAND_IN}|{_ERROR}|{_SITE})"
_MARKS = r"[-\s|｜丨_–—－·:：>.…!！?？,，。()（）\[\]【】]"
_PLACEHOLDER = rf"^{_MARKS}*{_PIECE}(?:{_MARKS}+(?:{_PIECE}|{_MOTTO}))*{_MARKS}*$"


def is_placeholder(titles: pa.StringArray) -> np.ndarray:
    """A mask of the titles that hold nothing but stand-ins, error messages and names of sites."""
    return matches(titles, _PLACEHOLDER)
