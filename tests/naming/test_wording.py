import random
import re

import numpy as np
import pyarrow as pa

from ldatransforms.naming.echoes import echoes
from ldatransforms.naming.wording import FIGURE, NAME, Wording


def terms(headline):
    found = re.findall(r"[一-鿿]+|\d+(?:\.\d+)*|[a-zé]+", headline.lower())
    return [
        run[at : at + 2] if run > "一" else run
        for run in found
        for at in range(len(run) - 1 if run > "一" else 1)
    ]


def headlines(count):
    rng = random.Random(0)
    pieces = ["大桥", "通车", "桥", "，", " port ", " Port ", " café ", " 6.8 ", " 68 ", "😀"]
    return ["".join(rng.choices(pieces, k=rng.randrange(7))) for _ in range(count)]


def test_uses_equal_a_plain_count():
    lines, groups = headlines(60), np.array([0, 1, 25, 60])
    uses, is_new = Wording.of(pa.array(lines)).uses(groups)
    expected = [
        (sum(term in terms(other) for other in lines[start:stop]), term not in terms(line)[:at])
        for start, stop in zip(groups, groups[1:], strict=False)
        for line in lines[start:stop]
        for at, term in enumerate(terms(line))
    ]
    assert list(zip(uses, is_new, strict=True)) == expected


def test_echoes_equal_a_plain_search():
    lines, days = headlines(40), np.arange(40) % 4
    sets = [{term for term in terms(line) if not term[0].isdigit()} for line in lines]
    dice = np.array([[2 * len(a & b) / max(len(a) + len(b), 1) for b in sets] for a in sets])
    expected = [
        sorted(dice[row, days == day].max() for day in {0, 1, 2, 3} - {days[row]})[-2] for row in range(40)
    ]
    np.testing.assert_allclose(echoes(Wording.of(pa.array(lines)), np.array([0, 40]), days), expected)


def test_scripts_and_widths_are_one_and_capitals_mark_names():
    wording = Wording.of(pa.array(["大橋６人", "大桥6人", "Storm hits Reed", "Storm Hits Reed"]))
    assert wording.hashes[:2].tolist() == wording.hashes[2:4].tolist()
    assert wording.kinds[1] == FIGURE
    assert (wording.kinds[4:10] == NAME).tolist() == [0, 0, 1, 0, 0, 0]
