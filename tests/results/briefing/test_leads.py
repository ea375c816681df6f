import pytest

from ldatransforms.results.briefing.leads import lead_of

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
    assert lead_of(TITLE, f"{opening}{LEAD}第二句话也很长，但是不该出现在导语里。") == LEAD


def test_a_sentence_that_starts_with_the_title_stays_whole():
    sentence = "Storm closes port after a night of\nheavy rain."
    assert lead_of("Storm closes port", f"{sentence} Ships wait.") == sentence.replace("\n", " ")


def test_a_text_that_only_repeats_the_title_has_nolead_of():
    assert lead_of(LEAD[:-1], LEAD) == lead_of(TITLE, "") == ""


@pytest.mark.parametrize(
    "sentence",
    [
        "云溪大桥的业主(YunxiBridgeInc。)今天宣布双向封闭。",
        "云溪大桥封闭后，一篇《还能过江吗？》在网上流传。",
        "市民对大桥封闭的反应是“怎么办？绕路！”和无奈。",
    ],
)
def test_a_lead_does_not_stop_inside_brackets(sentence):
    assert lead_of(TITLE, f"{sentence}第二句话也很长，但是不该出现在导语里。") == sentence


def test_a_quotation_is_closed():
    said = "交警今天上午对记者说：“大桥封闭了。请绕行"
    assert lead_of(TITLE, f"{said}。”第二句话不该出现。") == f"{said}。”"


def test_a_sentence_with_none_of_the_headlines_words_is_nolead_of():
    advert = "本站专栏作者招募中，欢迎各行各业的朋友来稿。"
    assert (lead_of(TITLE, advert + LEAD), lead_of(TITLE, advert)) == (LEAD, "")
    assert lead_of("守住底线", f"{advert}{LEAD}") == LEAD
    storm = "Two storms shut the harbour for hours."
    assert lead_of("Storm closes the port", f"Sign up for the daily newsletter now.\n{storm}") == storm


@pytest.mark.parametrize(
    "occasion",
    [
        "青岚市交通局今日就大桥封闭召开新闻发布会。",
        "4月8日，云溪大桥封闭工作会议在青岚市举行。",
        "青岚市交通局4月8日介绍了大桥封闭的有关情况。",
    ],
)
def test_a_lead_says_more_than_that_there_was_a_meeting(occasion):
    assert lead_of(TITLE, occasion + LEAD) == LEAD


def test_the_sentence_that_tells_the_headlines_news_is_preferred():
    scene = "清晨的云溪大桥笼罩在薄雾之中，江面十分平静。"
    news = "因桥墩受损，大桥封闭三天，所有车辆绕行隧道。"
    assert lead_of(TITLE, scene + news) == news
