import pyarrow as pa
import pytest

from ldatransforms.text.markup import plain_text


@pytest.mark.parametrize(
    "markup,text",
    [
        ("\n\t<p>　大桥<b>通车</b></p>\n<P class=x>次日</P>", "大桥通车\n次日"),
        ("One<br>two<img src='a>b.png'>", "One\ntwo"),
        ("<style>p{}</style><script>if (a<b) x()</script><!-- ad -->Kept", "Kept"),
        ("A&amp;B &#20013;&#x6587; &ldquo;x&rdquo;&nbsp", "A&B 中文 “x”\xa0"),
        ("&lt;p&gt;A&amp;amp;B&lt;/p&gt;", "A&B"),
        ("<![CDATA[Kept]]>", "Kept"),
        ('<meta charset="gbk"><p>中文</p></body></html>After', "中文\nAfter"),
        ("<div>" * 5000 + "Deep", "Deep"),
        ("<p>" + "Long " * 3_000_000 + "end</p>", "Long " * 3_000_000 + "end"),
    ],
    ids=range(9),
)
def test_markup_becomes_text(markup, text):
    assert plain_text(pa.array([markup])).to_pylist() == [text]


def test_prose_with_brackets_is_unchanged():
    prose = pa.array(
        ["a<b and c>d", "<红楼梦>", "Acme <B> rose", "R&D at AT&T", "/?a=1&copy=2", "<a good day>", ""]
    )
    assert plain_text(prose) == prose


def test_slices_nulls_and_empty_arrays():
    strings = pa.array(["<p>0</p>", "", None, "<p>3</p>", "4", "&amp;", "<p>6</p>"])
    assert plain_text(strings[1:6]).to_pylist() == ["", None, "3", "4", "&"]
    assert plain_text(strings[:0]).to_pylist() == []
