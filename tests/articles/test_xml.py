from tests.articles.reading import read, save

RSS = """<?xml version="1.0" encoding="gb2312"?>
<rss xmlns:content="http://purl.org/rss/1.0/modules/content/"><channel><title>江城日报</title>
<item><title>A &amp; B & C</title><link>https://example.org/1?a&b</link><guid>1</guid>
<description>Short</description><content:encoded><![CDATA[<p>全文 & </item></p>]]></content:encoded>
<pubDate>Fri, 01 Mar 2024 00:05:00 GMT</pubDate><category>x</category><category>y</category></item>
<item><title>大桥通车</title><description>&lt;p&gt;摘要&nbsp;&lt;/p&gt;</description></item>
<item><title>Cut off"""


def test_rss(tmp_path):
    got = read(save(tmp_path / "a.xml", RSS.encode("gbk")))
    assert got["title"] == ["A & B & C", "大桥通车"]
    assert got["text"] == ["<p>全文 & </item></p>", "<p>摘要&nbsp;</p>"]
    assert (got["url"][0], got["source"], got["category"][0]) == (
        "https://example.org/1?a&b",
        ["江城日报"] * 2,
        ["x", "y"],
    )
    assert got.news[0]["published"] == "2024-03-01 08:05:00"
    assert [row["place"] for row in got.rejected] == ["item 3, line 7"]


def test_atom(tmp_path):
    atom = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Harbour Post</title><entry><id>tag:1</id>
    <title type="text">Strike ends</title><link rel="edit" href="/e"/><link href="https://example.org/1"/>
    <updated>2024-03-02T01:15:00Z</updated><author><name>Desk</name></author>
    <content type="xhtml"><div><p>Ships move.</p></div></content></entry></feed>"""
    got = read(save(tmp_path / "feed", atom))
    text = "<div><p>Ships move.</p></div>"
    assert got.news == [
        {"id": "tag:1", "title": "Strike ends", "text": text, "published": "2024-03-02 09:15:00"}
    ]
    assert (got["url"], got["author"]) == (["https://example.org/1"], ["Desk"])


def test_declared_entities_are_never_resolved(tmp_path):
    secret = save(tmp_path / "secret", "SECRET")
    feed = f"""<!DOCTYPE rss [<!ENTITY file SYSTEM "{secret.as_uri()}"><!ENTITY word "many">]>
    <rss><channel><item><title>&file; &word;</title></item></channel></rss>"""
    assert read(save(tmp_path / "a.xml", feed))["title"] == ["&file; &word;"]


def test_a_dump_longer_than_one_read(tmp_path):
    text = "甲 & 乙 <b <!-- " + "正文" * 400
    docs = [
        f"<doc>\n<docno>{n}</docno>\n<contenttitle>第{n}篇</contenttitle>\n<content>{text}</content>\n</doc>\n"
        for n in range(1500)
    ]
    docs[1400] = docs[1400].replace("</doc>", "")
    got = read(save(tmp_path / "news.txt", "".join(docs).encode("gb18030")))
    assert got["id"] == [str(n) for n in range(1500) if n != 1400]
    assert set(got["text"]) == {text}
    assert [row["place"] for row in got.rejected] == ["line 7001"]
