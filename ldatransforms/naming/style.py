"""How well a headline would do as a name, whatever its cluster: a plain report does best."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ldatransforms.naming.counts import is_running_count
from ldatransforms.text.patterns import matches

_OPINION = (
    r"评论|[社时快网锐短热点报媒]评"
    r"|评[：:丨|｜】]|【[^】]*[评论谈][^】]*】|[(（][^)）]*(?:[论谈评坛]|观察|漫笔)[)）]$|观察[：:丨|｜】]"
    r"|^论|(?:研究|分析|问题)$"
    r"|社论|个论|专栏|解读|[解透]析|浅[谈析]|启示|反思|思考|^.{1,4}[日时晚京]报[：:]"
    r"|折射|拷问|之痛|之殇|有感|看待|怎么看|[三四五六七八九十几]问|别让|莫让|不能让|岂能|我们"
    r"|更[要需应]|[亟还]须|[当应][以有]|切莫|不妨|何以|任重道远|警示|警钟|教训|听其言|说明了|意味着|之[路道问鉴变]$"
    r"|(?:^|[，, ])(?:让|莫|[走做讲答用]好|争[做当]|打赢|践行|坚定|凝聚)"
    r"|(?i:^(?:opinion|editorial|analysis|comment|column|review|explainer|letters?)\b)"
)
_QUESTION = (
    r"[?？]|为何|如何|怎么|怎样|什么|哪些|多[少大]|到底|究竟|[能是会]否|[吗呢]$"
    r"|(?i:^(?:why|how|what|is|are|should|can|will) )"
)
_TEASER = (
    r"揭秘|起底|内幕|真相|背后|震惊|惊[人天爆呆]|竟|网友|太.{1,4}了|泪目|炸锅|吃瓜|大瓜|实锤|重磅|刚刚"
    r"|像极|堪比|[好坏]消息|没想到|果然|终于|难怪|原来|居然|[^为]了(?:[，, ]|$)|[啦吧啊呀]$"
    r"|速看|来了|火了|这[些个样么位次一]|你|(?i:\b(?:you|your|shocking|here's)\b)"
)
_ROUND_UP = (
    r"最新消息|实时|始末|来龙去脉|全过程|回顾|盘点|汇总|一览|梳理|个人资料|简历|早报|晚报[：:丨|]|早知道|要闻"
    r"|综合消息|综述|一周|一图|组图|图解|夜读|[;；]"
)
_UNCLOSED = (
    r"[(（][^)）]*$|^[^(（]*[)）]|《[^》]*$|^[^《]*》|【[^】]*$|^[^【]*】|「[^」]*$|“[^”\"]*$|^[^“\"]*”"
)
# Each pattern that a headline matches multiplies its merit.
_FAULTS = {
    _OPINION: 0.25,
    _QUESTION: 0.4,
    _TEASER: 0.7,
    _ROUND_UP: 0.5,
    _UNCLOSED: 0.4,
    r"[!！]": 0.6,
    r"的[一-鿿]{1,4}$": 0.7,  # an essay's title ends in a noun phrase, where a report says what happened
    r"[|｜丨︱_【】\[\]#]": 0.75,  # a column's name
    r"，": 0.85,  # chatty titles run on with commas, where a news desk leaves a space
    r'^["“「][^"“”「」]*["”」]$': 0.6,  # a bare quotation
    r"\.\.\.|…": 0.5,  # cut short
}
# Verbs by which a Chinese headline reports an act or an event. Any headline without Chinese passes too.
_REPORTS = (
    r"宣[布判告]|[发公颁]布|通报|确认|证实|否认|承认|决定|批准|通过|签署|达成|启动|暂停|停止|恢复"
    r"|取消|解除|发生|举行|召开|开[幕庭]|会见|访问|抵达|登陆|发射|去世|逝世|身亡|遇[难袭]|辞[职去]|当选|出任"
    r"|任命|考察|视察|起诉|调查|制裁|禁止|召回|夺冠|击败|[称已将被遭获致]|^[^一-鿿]*$"
)
_NO_REPORT = 0.65
_OUT_OF_PLACE = 0.3
_IDEAL_WIDTHS = (22, 56)


def headline_merit(headlines: pa.StringArray, in_series: np.ndarray | bool = False) -> np.ndarray:
    """A factor of up to 1 for each headline, and 0 for an empty one.

    A running count suits a recurring cluster and no other. `in_series` says which headlines are in one.
    """
    characters = pc.utf8_length(headlines).to_numpy()
    sizes = pc.binary_length(headlines).to_numpy()
    # English takes about half as many columns again to say the same.
    widths = np.where(sizes < 1.5 * characters, characters / 1.5, (characters + sizes) / 2)
    shortest, longest = _IDEAL_WIDTHS
    merit = np.minimum(widths / shortest, 1) * (longest / np.maximum(widths, longest)) ** 1.5
    for pattern, factor in _FAULTS.items():
        merit[matches(headlines, pattern)] *= factor
    merit[is_running_count(headlines) != in_series] *= _OUT_OF_PLACE
    return merit * np.where(matches(headlines, _REPORTS), 1, _NO_REPORT)
