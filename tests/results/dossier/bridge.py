"""A model-written story about a fictional bridge, with every part that a dossier has."""

from tests.results.briefing.folders import article, at

EVENT = "4月1日凌晨，一艘货船撞上杭州的云溪大桥，桥墩严重受损，大桥随即双向封闭。"
SAID = "大桥什么时候重开，要等检测结果出来才能决定。"
VERDICT = "4月20日，杭州海事法院一审宣判，货船船长被判处有期徒刑三年。"


def bridge():
    spokesman = f"杭州市交通局发言人党青岚表示：“{SAID}”党青岚说，绕行路线已经公布。"
    return [
        article(1, at(1, 0), "大桥受损 市民绕行", text=f"市民今天改走隧道。{EVENT}", source="www.163.com"),
        article(1, at(1, 6), "货船撞上云溪大桥", text=f"青岚晚报快讯（记者某某）{EVENT}", url="javascript:x"),
        article(1, at(1, 8), "货船撞上云溪大桥 桥墩受损", text=EVENT + spokesman, url="https://m.163.com/a"),
        article(
            1,
            at(1, 9),
            "云溪大桥被货船撞上",
            text=f"{EVENT}\n{spokesman}",
            source="163.com",
            duplicate_of="k2",
        ),
        article(1, at(12), "船长的家乡", text="他的家乡在一个安静的小渔村里，人口不多。", subtopic_id=5),
        *(
            article(
                1, at(20, 10 + n), f"一审宣判 船长获刑三年{'！' * n}", text=VERDICT + EVENT, subtopic_id=5
            )
            for n in range(4)
        ),
    ]
