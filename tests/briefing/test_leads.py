import pytest

from ldatransforms.briefing.leads import _lead

TITLE = "大桥封闭 车辆绕行"
LEAD = "云溪大桥今天上午起双向封闭，过江车辆改走隧道。"


@pytest.mark.parametrize(
    "opening",
    [
        "",
        TITLE,
        "大桥封闭　　车辆绕行\n",
        f"{TITLE}_本地新闻_新闻频道_青岚新闻网\n",
        "青岚日报\n2020年04月14日 08:40 来源：青岚日报新闻中心\n",
        "资料图：清晨大雾中的云溪大桥和江面上的货船。\n青岚网4月8日电 (记者 某某)",
    ],
)
def test_what_precedes_the_lead_is_skipped(opening):
    assert _lead(TITLE, f"{opening}{LEAD}第二句话也很长，但是不该出现在导语里。") == LEAD


def test_a_sentence_that_starts_with_the_title_stays_whole():
    sentence = "Storm closes port after a night of\nheavy rain."
    assert _lead("Storm closes port", f"{sentence} Ships wait.") == sentence.replace("\n", " ")


def test_a_text_that_only_repeats_the_title_has_no_lead():
    assert _lead(LEAD[:-1], LEAD) == _lead(TITLE, "") == ""
