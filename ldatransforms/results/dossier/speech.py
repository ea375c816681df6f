"""The words with which news reports introduce a person and what they said."""

# How titles and roles end: 部长, 总统, 律师, 发言人, 嫌疑人.
ROLE = (
    r"(?:[部局院校市省州县厅处科司队所会组社行庭事书议外]长|总[统理裁监]|[首外防财]相|主[席任编]|书记"
    r"|教授|经理|大[使臣]|[律医讲析程]师|医生|专家|学者|[委议官究察论演动]员|[法察行闻务术]官|国务卿"
    r"|[言始责告疑害护伙选]人|嫌犯|院士|教练|顾问|CEO|夫人|妻子|丈夫|家属)"
)
SAYS = (
    r"(?:表示|说道|写道|说(?![明法服])|称(?![之为号])|供[述称]|指出|强调|认为|坦言|直言|回应|透露|介绍"
    r"|回忆|解释|补充|感[慨叹]|告诉[一-鿿《》]{0,8}?记者)"
)

LATIN_NAME = r"[A-Z][\w'’-]*(?:\.[A-Z]\.)?(?: (?:of |de |van |bin |al-)?[A-Z][\w'’-]*)*"
LATIN_ROLE = (
    r"(?:Mrs?|Ms|Dr|Sen|Rep|Gov|Gen|Prof)\.?|President(?:-elect)?|Minister|Secretary|Senator|Governor|Mayor|Chancellor|Speaker"
    r"|Judge|Justice|General|Chair(?:man|woman)?|Director|Chief|CEO|Leader|Professor|Sheriff|Officer|[Ss]pokes\w+"
)
LATIN_SAYS = r"(?:said|says|wrote|added|told \w+)"
