"""Web pages, text files and press archives' exports. The texts are model-written."""

import email.message
import json

import docx
import pytest

from ldatransforms.articles import pages
from ldatransforms.articles.formats.documents import NOT_ONE_ARTICLE
from tests.articles.reading import from_python, read, save
from tests.articles.test_cases import CASES, EN, ZH

PAGE = (CASES / "pages/1.html").read_text()
MENU = "".join(f"<li><a href='/{number}'>Section 栏目 {number}</a></li>" for number in range(9))


def fields(got, *names):
    return [str(got[name][0]).removesuffix(":00+08:00") for name in names]


def test_a_chinese_page_with_no_metadata(tmp_path):
    page = (
        f"<html><head><title>{ZH['title'][0]}-本地频道-青岚网</title></head><body><div>今天是2024年5月5日</div>"
        f"<ul>{MENU}</ul><div><h2>{ZH['title'][0]}</h2><div>2024年03月01日 08:30<span>来源：青岚日报</span>"
        f"<span>作者：江城</span></div><div>{ZH['text'][0]}<br><br>{ZH['text'][1]}<br>责任编辑：江城</div></div>"
        f"<div class='comment-list'><p>{'这真是一个好消息，希望以后越来越好。' * 20}</p></div></body></html>"
    )
    got = read(save(tmp_path / "show.php", page.encode("gbk")))
    expected = [ZH["title"][0], "\n".join(ZH["text"]), "2024-03-01 08:30", "青岚日报"]
    assert fields(got, "title", "text", "published", "source") == expected


def test_an_english_page_with_linked_data(tmp_path):
    blocks = "".join(f"<div><div><p>{text}</p></div></div>" for text in EN["text"])
    page = (
        f"<!doctype html><html><head><title>Eastmere Courier | {EN['title'][0]}</title>"
        '<meta property="og:site_name" content="Eastmere Courier"><link rel="canonical" href="https://a.example/1">'
        '<script type="application/ld+json">{"datePublished": "2024-03-01T09:00:00Z"}</script></head>'
        f"<body><nav>{MENU}</nav><article><h1>{EN['title'][0]}</h1>{blocks}</article>"
        "<footer><p>We use cookies to improve this site for you.</p></footer></body></html>"
    )
    expected = [
        EN["title"][0],
        "\n".join(EN["text"]),
        "2024-03-01 17:00",
        "Eastmere Courier",
        "https://a.example/1",
    ]
    assert (
        fields(read(save(tmp_path / "a.html", page)), "title", "text", "published", "source", "url")
        == expected
    )


def test_a_record_whose_text_is_a_page_keeps_its_own_fields_but_not_its_crawl_time():
    fragment = "<html><body><p>大桥通车。</p></body></html>"
    got = from_python([{"html": PAGE, "timestamp": 1720000000, "source": "港口网"}, {"html": fragment}])
    assert fields(got, "title", "published", "source") == [ZH["title"][0], "2024-03-01 08:30", "港口网"]
    assert got["text"] == [ZH["text"][0], fragment]


def test_pages_as_browsers_save_them(tmp_path):
    save(tmp_path / "a.html", PAGE)
    save(tmp_path / "a_files/advert.html", PAGE)
    message = email.message.EmailMessage()
    message["MIME-Version"] = "1.0"
    message.add_related(PAGE, subtype="html")
    save(tmp_path / "b.mhtml", message.as_bytes())
    got = read(tmp_path)
    assert (got["text"], got.tally.skipped_files) == (ZH["text"][:1] * 2, 1)


def test_worker_processes_give_what_one_process_does(monkeypatch):
    monkeypatch.setattr(pages, "_PAGES_BEFORE_WORKERS", 0)
    some = [PAGE.replace("三号", f"{number}号") for number in range(6)]
    assert pages.read_pages(some, 2) == pages.read_pages(some, 1)


@pytest.mark.parametrize(
    "name,text,title,day",
    [
        ("2024/03/01/12_G20峰会今日在青岚开幕.txt", "{}", "G20峰会今日在青岚开幕", "2024-03-01"),
        ("20240301/Is the pier safe.txt", "Is the pier safe?\n{}", "Is the pier safe?", "2024-03-01"),
        ("a.md", "---\ntitle: 'Pier opens'\ndate: 2024-03-01\n---\n{}", "Pier opens", "2024-03-01"),
        ("a.md", "Pier opens\n====\n\n2024年3月1日 第1版\n\n{}\n", "Pier opens", "2024-03-01"),
        ("C000008/120240301.txt", "{}", "", "None"),
        ("新建文本文档.txt", "{}", "", "None"),
    ],
)
def test_a_text_s_title_and_day(tmp_path, name, text, title, day):
    got = read(save(tmp_path / "in/the/crawl" / name, text.format(ZH["text"][0])))
    assert (got["title"], got["text"], str(got["published"][0])[:10]) == ([title], ZH["text"][:1], day)


def test_a_word_document_is_one_article(tmp_path):
    document = docx.Document()
    document.add_heading(ZH["title"][0])
    document.add_paragraph(ZH["text"][0])
    document.save(tmp_path / "a.docx")
    assert fields(read(tmp_path / "a.docx"), "title", "text") == [ZH["title"][0], ZH["text"][0]]


def test_a_list_of_headlines_among_text_files_is_not_an_article(tmp_path):
    save(tmp_path / "1.txt", ZH["text"][0])
    save(tmp_path / "2.txt", "\n".join(ZH["title"] * 100))
    assert read(tmp_path).tally.reasons == {NOT_ONE_ARTICLE: 1}


EXPORTS = {
    "lexis": "Dokument {n} von 2\n\n  {source}\n\n  {n}. März 2024 Freitag\n  Ausgabe 1\n\n{title}\n\n"
    "AUTOR: Ann Lee\n\n{text}\n\nUPDATE: 9. März 2024\n\n  Copyright 2024\n  Alle Rechte vorbehalten\n\n",
    "nexis": "{title}\n{source}\nMarch {n}, 2024 Friday\nCopyright 2024\nLength: 30 words\nBody\n{text}\n"
    "Load-Date: March 9, 2024\nEnd of Document\n",
    "factiva": "News\n{title}\nBy Ann Lee\n30 words\n{n} March 2024\n{source}\nEXMP\nEnglish\n(c) 2024\n\n"
    "{text}\n\nDocument EXMP000020240301ek310000{n}\n\n",
    "crawler": "标题：{title}\n时间：2024-03-0{n}\n来源：{source}\n正文：\n{text}\n==========\n",
    "proquest": "____________________\nDocument {n} of 2\n\n{title}\n\nAuthor: Lee, Ann\n\n"
    "Full text: {text}\n\nPublication title: {source}\n\nPublication date: Mar {n}, 2024\n\n",
}


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
@pytest.mark.parametrize("archive", EXPORTS)
def test_exports_saved_as_text(tmp_path, archive, newline):
    rows = [{name: values[row] for name, values in EN.items()} for row in range(2)]
    text = "".join(EXPORTS[archive].format(n=n, **row) for n, row in enumerate(rows, 1))
    got = read(save(tmp_path / "a.txt", text.replace("\n", newline)))
    assert {name: got[name] for name in EN} | {"published": [str(day)[:16] for day in got["published"]]} == EN


def test_prose_that_mentions_a_document_stays_one_article(tmp_path):
    text = f"{EN['text'][0]}\n\nDocument 1 of 3\n\n{EN['text'][1]}"
    assert read(save(tmp_path / "a.txt", text))["text"] == [text]


TITLE, BODY = ZH["title"][0], "".join(f"<p>{text}</p>" for text in ZH["text"])
DATED = f"<div>2024-03-01 08:30</div>{BODY}"
LAYOUTS = {
    "the site first in the title": f"<title>青岚市交通运输局门户网站-{TITLE}</title>"
    "<div>青岚市交通运输局门户网站</div>"
    f"<h2>{TITLE}</h2>{DATED}",
    "a path in the title": f"<title>青岚市人民政府 要闻动态 {TITLE}</title><div><b>{TITLE}</b></div>{DATED}",
    "one title for the site": f"<title>青岚新闻网</title><h1>青岚新闻网</h1>"
    f"<ul>{MENU}</ul><h2>{TITLE}</h2>{DATED}",
    "a wrapper named like comments": f"<title>{TITLE}</title>"
    f"<div class='comment-page'><h2>{TITLE}</h2>{DATED}</div>",
    "a commentary": f"<title>{TITLE}</title><h1>{TITLE}</h1><div class='commentary'>{DATED}</div>",
    "the update first": f"<title>{TITLE}</title><h1>{TITLE}</h1><div>更新于 2024-05-09 10:00</div>{DATED}",
    "a time above, another's below": f"<title>{TITLE}</title><div>2024-03-01 08:30</div><h1>{TITLE}</h1>"
    f"<div>{BODY}</div><ul><li><a href='/2'>别的</a><time datetime='2024-05-09'></time></li></ul>",
}


@pytest.mark.parametrize(
    "start", ["<html>", "<meta charset='utf-8'>", "<script>a<1</script><!--<b>--><html>"]
)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_of_pages(layout, start):
    got = from_python([{"html": start + LAYOUTS[layout]}])
    assert fields(got, "title", "published", "text") == [TITLE, "2024-03-01 08:30", "\n".join(ZH["text"])]


def test_a_wechat_page_s_outlet_is_its_account():
    page = "<html><meta property='og:site_name' content='微信公众平台'>"
    page += f"<h1>{TITLE}</h1><a id='js_name'> 青岚发布 </a>"
    assert pages.read_page(page + BODY).source == "青岚发布"


def test_a_page_that_scripts_draw_gives_the_text_of_its_metadata():
    data = json.dumps({"datePublished": "2024-03-01", "articleBody": ZH["text"][0]})
    page = f"<html><head><title>{TITLE}</title><script type='application/ld+json'>{data}</script></head>"
    assert pages.read_page(page)[:3] == (TITLE, ZH["text"][0], "2024-03-01")


def test_a_front_page_with_teasers_is_not_an_article():
    assert pages.read_page(f"<html><title>青岚新闻网</title><ul>{MENU}</ul>{BODY}") == pages.Page()


@pytest.mark.parametrize(
    "declared,real", [("windows-1251", "cp1251"), ("windows-1251", "utf-8"), ("x", "utf-8")]
)
def test_a_page_s_declared_charset_is_considered_but_not_believed(tmp_path, declared, real):
    text = "В пятницу в порту открылся новый причал, строительство которого шло три года."
    page = f"<html><head><meta charset='{declared}'></head><h1>Причал</h1><p>{text}</p>"
    assert read(save(tmp_path / "a.html", page.encode(real)))["text"] == [text]


def test_a_page_that_wget_named_with_its_query_is_read(tmp_path):
    save(tmp_path / "show.php?id=3", PAGE)
    assert read(tmp_path)["title"] == [TITLE]


COLLECTIONS = {
    "clippings": "{title}\n2024年3月{n}日 青岚日报\n{text}\n==========\n",
    "headings": "## {title}\n\nMarch {n}, 2024\n\n{text}\n\n",
    "numbered labels": "{n}. 标题：{title}\n时间：2024-03-0{n}\n内容：{text}\n",
}


def titles_texts_and_days(got):
    return got["title"], got["text"], [time.day for time in got["published"]]


@pytest.mark.parametrize("name", ["a.txt", "a.docx"])
@pytest.mark.parametrize("form", COLLECTIONS)
def test_a_collection_under_a_cover_is_not_one_article(tmp_path, form, name):
    rows = enumerate(zip(ZH["title"], ZH["text"], strict=True), 1)
    text = "舆情汇编\n\n" + "".join(COLLECTIONS[form].format(n=n, title=a, text=b) for n, (a, b) in rows)
    document = docx.Document()
    for line in text.splitlines():
        document.add_paragraph(line)
    document.save(tmp_path / "a.docx")
    save(tmp_path / "a.txt", text.replace("\n", "\r"))
    assert titles_texts_and_days(read(tmp_path / name)) == (ZH["title"], ZH["text"], [1, 2])


@pytest.mark.parametrize(
    "rest",
    [
        "别的新闻\n2024-03-05\n又一条\n2024-03-06",
        "2024年3月5日\n{0}\n2024年3月6日\n{0}",
        "青岚市公安局\n2024年3月1日\n{0}",
    ],
)
def test_related_headlines_a_timeline_or_a_signature_do_not_divide_an_article(tmp_path, rest):
    text = f"{TITLE}\n2024-03-01\n{{0}}\n{rest}".format(ZH["text"][0])
    assert read(save(tmp_path / "a.txt", text))["text"] == [text]


def test_files_of_one_labelled_article_each(tmp_path):
    for n, (title, text) in enumerate(zip(ZH["title"], ZH["text"], strict=True), 1):
        save(tmp_path / f"{n}.txt", f"标题：{title}\n时间：2024-03-0{n}\n正文：{text}")
    got = read(tmp_path)
    assert (got["id"], *titles_texts_and_days(got)) == (["1.txt", "2.txt"], ZH["title"], ZH["text"], [1, 2])


def test_the_tables_of_a_word_document_are_read(tmp_path):
    def document(name, rows):
        saved = docx.Document()
        for row, cells in zip(saved.add_table(len(rows), len(rows[0])).rows, rows, strict=True):
            for cell, value in zip(row.cells, cells, strict=True):
                cell.text = value
        saved.save(tmp_path / name)
        return read(tmp_path / name)

    rows = [
        ("标题", "内容", "时间"),
        *zip(ZH["title"], ZH["text"], ["2024-03-01", "2024-03-02"], strict=True),
    ]
    assert titles_texts_and_days(document("a.docx", rows)) == (ZH["title"], ZH["text"], [1, 2])
    assert document("b.docx", [ZH["text"][:1]])["text"] == ZH["text"][:1]
