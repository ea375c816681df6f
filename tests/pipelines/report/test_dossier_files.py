import json
import zipfile

import docx
import lxml.html
import pytest
from markdown_it import MarkdownIt

from tests.results.briefing.folders import HOSTILE, HOSTILE_URLS, article, at, write_result
from tests.results.dossier.bridge import EVENT, SAID, bridge

FORMS = ["md", "html", "docx"]


def read(path):
    """The text that a reader sees, the addresses that it links to, and its HTML tags."""
    if path.suffix == ".docx":
        document = docx.Document(path)
        links = [relation.target_ref for relation in document.part.rels.values() if relation.is_external]
        return "".join(document.element.xpath("//w:t/text()")), set(links), set()
    source = path.read_text("utf-8")
    page = lxml.html.fromstring(
        MarkdownIt().enable("table").render(source) if path.suffix == ".md" else source
    )
    links = {link for link in page.xpath("//@href | //@src") if not link.startswith("#")}
    return (
        page.text_content(),
        links,
        {element.tag for element in page.iter() if isinstance(element.tag, str)},
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_result(tmp_path_factory.mktemp("bridge"), bridge()).folder


@pytest.mark.parametrize("form", FORMS)
def test_every_form_has_every_part(newstopics, folder, tmp_path, form):
    newstopics("dossier", folder, "#1", "--out", path := tmp_path / f"bridge.{form}")
    text, links, _ = read(path)
    for part in (EVENT, "2020-04-20 10:00", "高峰 B", "党青岚 (2)", SAID, "青岚晚报", "id a1"):
        assert part in text
    assert links == {"https://m.163.com/a"}


def test_the_charts_have_the_counts(newstopics, folder, tmp_path):
    for form in FORMS:
        newstopics("dossier", folder, 1, "--out", tmp_path / f"a.{form}")
    bars = lxml.html.fromstring((tmp_path / "a.html").read_bytes()).xpath("//rect")
    assert [bar.text_content() for bar in bars] == ["2020-04-01: 4", "2020-04-12: 1", "2020-04-20: 4"]
    with zipfile.ZipFile(tmp_path / "a.docx") as package:
        assert package.read("word/charts/chart1.xml").count(b"<c:v>4</c:v>") == 2
    assert "\n4 |███ " in (tmp_path / "a.md").read_text("utf-8")


@pytest.mark.parametrize("form", FORMS)
def test_hostile_text_stays_text(newstopics, tmp_path, form):
    titles = [*HOSTILE, "a | b\n# c \ufffe\x00 `d`"]
    rows = [
        article(1, at(1, n + 1), title, url=url, source=title, id=title, text=f"{title}。", subtopic_id=n)
        for n, (title, url) in enumerate(zip(titles, [*HOSTILE_URLS, None], strict=True))
    ]
    folder = write_result(tmp_path / "out", rows).folder
    newstopics("dossier", folder, 1, "--out", path := tmp_path / f"a.{form}")
    text, links, tags = read(path)
    assert all(title in text for title in HOSTILE if title.isprintable()) and "\x1b" not in text
    assert [link[:21] for link in links] == ["https://example.com/a"]
    assert not tags & {"script", "img", "r", "i", "em"}


@pytest.mark.parametrize("form", FORMS)
def test_a_story_of_one_undated_headline(newstopics, tmp_path, form):
    folder = write_result(tmp_path / "out", [article(1, None, "Storm closes port")]).folder
    newstopics("dossier", folder, 1, "--out", path := tmp_path / f"a.{form}")
    assert "Undated Storm closes port" in read(path)[0]


@pytest.mark.parametrize("form", FORMS)
def test_only_our_own_file_is_replaced(newstopics, folder, tmp_path, form):
    (path := tmp_path / f"a.{form}").write_text("my notes")
    with pytest.raises(SystemExit, match="--overwrite"):
        newstopics("dossier", folder, 1, "--out", path)
    newstopics("dossier", folder, 1, "--out", path, "--overwrite")
    assert "Wrote" in newstopics("dossier", folder, 1, "--out", path)


def test_it_prints_markdown_or_json(newstopics, folder):
    assert "\n## What happened\n" in newstopics("dossier", folder, 1, "--language", "en")
    assert json.loads(newstopics("dossier", folder, 1, "--json"))["quotations"][0]["words"] == SAID


@pytest.mark.parametrize(
    ("arguments", "message"), [([1, "--out", "a.pdf"], "ends in .md"), ([7], "has no story 7")]
)
def test_mistakes_get_a_message(newstopics, folder, arguments, message):
    with pytest.raises(SystemExit, match=message):
        newstopics("dossier", folder, *arguments)
