"""Matching patterns that are written in simplified Chinese against traditional too."""

import re
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# Each character that this package's patterns use and that has another form, followed by that form.
_PAIRS = """
万萬 专專 丧喪 个個 为為 举舉 么麼 乐樂 争爭 于於 云雲 亿億 们們 价價 会會 伤傷 体體 余餘 内內 决決 准準
几幾 击擊 刚剛 创創 删刪 别別 制製 动動 区區 单單 历歷 双雙 发發 变變 台臺 后後 吗嗎 听聽 启啟啓 周週
国國 图圖 坏壞 坚堅 坛壇 声聲 复復複覆 夺奪 娱娛 学學 实實 对對 将將 岂豈 布佈 库庫 应應 开開 异異 当當
录錄 志誌 总總 惊驚 户戶 报報 数數 断斷 无無 时時 暂暫 机機 杂雜 来來 极極 标標 栏欄 样樣 档檔 殇殤
汇匯彙 没沒 泪淚 浅淺 涨漲 温溫 滚滾 点點 热熱 牺犧 独獨 电電 盘盤 着著 码碼 确確 称稱 笔筆 签籤簽 简簡
系係 线線 组組 终終 经經 绝絕 统統 综綜 编編 网網 职職 联聯 脉脈 获獲 袭襲 见見 观觀 视視 览覽 触觸 计計
认認 让讓 训訓 讯訊 记記 讲講 论論 访訪 证證 评評 诉訴 话話 该該 详詳 语語 误誤 说說説 读讀 课課 调調
谈談 财財 责責 败敗 资資 赢贏 践踐 踪蹤 转轉 载載 辑輯 辞辭 达達 过過 还還 这這 远遠 选選 鉴鑑 钟鍾鐘
锅鍋 锐銳鋭 错錯 锤錘 门門 问問 间間 闻聞 阳陽 陆陸 难難 页頁 须須 顾顧 颁頒 频頻 题題 验驗 龙龍
"""
TRADITIONAL = {pair[0]: pair[1:] for pair in _PAIRS.split()}
_CLASS_OR_CHARACTER = re.compile(r"\\.|\[(?:\\.|[^\]])+\]|[一-鿿]")


def matches(strings: pa.StringArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(strings, _in_both_scripts(pattern)).to_numpy(zero_copy_only=False)


def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(_in_both_scripts(pattern))


@cache
def _in_both_scripts(pattern: str) -> str:
    """`网站|[图表]` gives `[网網]站|[图圖表]`, which is far quicker than converting every headline."""

    def widen(match: re.Match[str]) -> str:
        both = "".join(character + TRADITIONAL.get(character, "") for character in match[0])
        return f"[{both}]" if match[0] in TRADITIONAL else both

    return _CLASS_OR_CHARACTER.sub(widen, pattern)
