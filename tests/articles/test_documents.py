"""Web pages, text files and press archives' exports. The texts are model-written."""

import email.message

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
