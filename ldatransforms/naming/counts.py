"""Headlines that give a running count or a regular reading."""

import numpy as np
import pyarrow as pa

from ldatransforms.text.patterns import matches

# A disaster's toll changes from headline to headline like a running count, but it is news.
TOLL = (
    r"(?:致|造成)[^0-9]{0,3}[0-9]|(?:遇难|伤亡|罹难)[者人]|死亡人数已?[上增]?[升加至]"
    r"|[0-9][余多]?[人名]?(?:死[^亡]|死$|伤|遇难|罹难|丧生|受伤|失联|失踪|被困|获救|牺牲)"
    r"|(?i:\b(?:kill(?:s|ed|ing)?|dead|toll|injur\w+|missing)\b)"
)
# A running count, of anything but money or time, or a regular reading.
_ROUTINE = (
    r"(?:新增|累计|增至|升至|单日)[^0-9]*[0-9][0-9.]*万?(?:[^0-9.万亿元美%年月天]|$)"
    r"|[0-9][例宗].*(?:新增|累计)|[无零]新增|(?:确诊|感染)[^0-9]{0,8}[超逾达破近至]过?[0-9]"
    r"|(?:收[盘报涨跌于]|[高低]开|开盘|中间价|[日周]报).*[0-9]|第[0-9]+期"
    r"|(?i:[0-9] (?:\w+ )?new (?:\S+ )?cases|\b(?:clos(?:e|es|ed)|ends?) (?:up|down|at) \S*[0-9])"
)


def is_running_count(headlines: pa.StringArray) -> np.ndarray:
    """A mask of the headlines that give a running count or a regular reading, and no toll."""
    is_count = matches(headlines, _ROUTINE)
    is_count[is_count] = ~matches(headlines.filter(is_count), TOLL)
    return is_count
