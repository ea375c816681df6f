"""Words that mark a site's own lines, such as credits, disclaimers and adverts, rather than the news.

They are spelt as the tokeniser gives them: in lower case, and singular.
"""

# These open a short line of credit: 责任编辑：某某, "Editing by ...".
LABELS = """
责任编辑 责编 编辑 主编 副主编 总编 总编辑 校对 审核 审校 审发 审签 签发 初审 复审 监制 出品 策划 统筹
排版 美编 制图 摄影 供图 图源 撰文 撰稿 执笔 编译 来源 稿源 作者 通讯员 实习生 本报记者 见习
editing reporting writing editor edited photo photograph byline copyright
"""

# Words in which a site speaks of itself or to its reader. News seldom has two of them in one sentence.
STRONG = """
本文 本站 本网 本网站 本平台 本号 本栏目 本报 小编 免责 版权所有 转载 转自 原作者 未经 扫码 扫一扫 长按 点击
订阅 投稿 爆料 点赞 在看 敬请 搜狐号 网易号 百家号 头条号 仅供参考
reserved subscribe newsletter click disclaimer unsubscribe cookie redistributed republished
"""

# These are common in such lines, but also in the news.
WEAK = """
声明 版权 侵权 授权 删除 观点 立场 仅供 参考 注明 出处 联系 下载 客户端 app 二维码 公众 微信 关注 精彩 资讯
更多 查看 返回 阅读 原文 分享 欢迎 禁止 稿件 上传 存储空间 转发 收藏
right download sign follow inbox privacy rewritten permission advertisement
"""
