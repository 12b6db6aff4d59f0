"""What the synthesizer learns from three examples, checked through the exported source."""

import os
import subprocess
import sys

import pytest

from abduce.search.text import synthesize
from abduce.tasks.task import make_task

# Each task is "input>output" pairs between bars: three to learn from, the rest to test on.
# A semicolon parts the cells of a row.
TASKS = {
    "initial": "Ada Lovelace>Lovelace, A.|Bo Li>Li, B.|Max Born>Born, M.|Émile Zola>Zola, É.",
    "other scripts": "ada king>AK|bo li>BL|max born>MB|иван петров>ИП|élodie ørsted>ÉØ",
    "every word": "Ada King Lovelace>A.K.L.|Bo Li>B.L.|A Bc De Fg>A.B.D.F.|Max Born>M.B.",
    "file stem": "/a/b/x.v2.doc>x.v2|/c/notes.txt>notes|/p/q/r/s.png>s|/z.tar.gz>z.tar",
    "camel case": "firstName>first_name|aBigOne>a_big_one|userId>user_id|isOk>is_ok",
    "digits by place": "4251234567>425-1234567|2069876543>206-9876543|3120001111>312-0001111"
    "|0175550101>017-5550101",
    "blank middle": "Ada;King;Byron>Ada K. Byron|Bo;;Li>Bo Li|Max;Paul;Born>Max P. Born"
    "|Al;;Wu>Al Wu",
    "blank cells": "a;;c>a, c|d;e;f>d, e, f|;h;i>h, i|j;k;>j, k",
    "mixed spellings": "March 5, 2024>05/03/24|2023-12-25>25/12/23|14 Feb 2020>14/02/20"
    "|Jul 4th 2021>04/07/21|Tuesday, 1st of May 2018>01/05/18",
    "date in text": "sent 5 March 2024 to Oslo>Q1 2024|Paid 17 Aug 2021, thanks>Q3 2021"
    "|due: 30 November 1999>Q4 1999|ref 44 on 2 Jun 2002>Q2 2002",
    "weekday": "20240305>Tue 5th|20231222>Fri 22nd|20200201>Sat 1st|20210713>Tue 13th",
    "two dates": "3/14/2011 - 5/6/2011>Mar-May|12/25/1999 - 1/2/2000>Dec-Jan"
    "|7/4/2020 - 8/15/2020>Jul-Aug|1/2/2003 - 10/20/2003>Jan-Oct",
    "week start": "2024-03-05>2024-03-04|2023-12-28>2023-12-25|2020-03-01>2020-02-24"
    "|2021-07-04>2021-06-28",
    "days between": "2024-03-05;2024-03-15>10|2023-12-28;2024-01-02>5|2020-02-01;2020-03-01>29"
    "|2021-07-04;2022-07-04>365",
    "twelve hours": "22:09>10:09 PM|07:45>7:45 AM|12:30>12:30 PM|00:05>12:05 AM",
    "time range": "22:09>10:00PM-10:30PM|07:45>7:30AM-8:00AM|12:31>12:30PM-1:00PM"
    "|23:50>11:30PM-12:00AM|09:00>9:00AM-9:30AM",
    "time zone": "4:15 PM>7:15 PM|9:45 AM>12:45 PM|11:05 PM>2:05 AM|1:05 AM>4:05 AM",
    "money": "-$5,160.65>-5160.65|$12.10>12.10|$1,200,000.00>1200000.00|-$3.50>-3.50",
    "accounting": "-5160.65>($5,160.65)|12.1>$12.10|1200>$1,200.00|-3.5>($3.50)|999.999>$1,000.00",
    "half away from zero": "1.118>1.12|1.1>1.10|33.333>33.33|2.675>2.68|-0.125>-0.13",
    "multiple": "112>110|47>45|1238>1240|3>5|99>100",
    "number range": "23>20-29|47>40-49|5>0-9|30>30-39|119>110-119",
    "decimal comma": "1.234,56>1234.56|12,5>12.5|1.000.000,01>1000000.01|7,25>7.25",
    "percent of columns": "30;120>25%|1;3>33%|45;50>90%|2;3>67%",
    "learned factor": "100>108.00|25.5>27.54|10>10.80|3>3.24",
}


def pairs(text):
    split = [pair.rsplit(">", 1) for pair in text.split("|")]
    return [(x.split(";") if ";" in text else x, y) for x, y in split]


def learned(examples, test=(), **options):
    namespace = {}
    rule = synthesize(make_task(examples, test, **options))[0]
    exec(rule.program, namespace)
    return rule, namespace["transform"]


@pytest.mark.parametrize("name", TASKS)
def test_three_examples_teach_the_rule(name):
    examples = pairs(TASKS[name])
    _, transform = learned(examples[:3], [x for x, _ in examples[3:]])
    assert [(x, transform(x)) for x, _ in examples] == examples


def test_a_plain_rule_is_exported_in_plain_idioms_and_words():
    rule, _ = learned(pairs(TASKS["initial"])[:3])
    assert rule.program.endswith("return text.split()[-1] + ', ' + text[0] + '.'\n")
    assert rule.sentence.startswith('Write the last word of the text, then ", "')


@pytest.mark.parametrize(
    ("name", "unfit"),
    [("weekday", "20230231"), ("weekday", "n/a"), ("money", "1 or 2"), ("twelve hours", "")],
)
def test_a_rule_raises_on_an_input_that_it_does_not_fit(name, unfit):
    _, transform = learned(pairs(TASKS[name])[:3])
    with pytest.raises((ValueError, IndexError)):
        transform(unfit)


@pytest.mark.parametrize(
    "examples", ["France>Paris", "France>Paris|Japan>Tokyo", "1>red|2>green|3>blue|4>black"]
)
def test_a_list_of_the_examples_is_no_rule(examples):
    assert synthesize(make_task(pairs(examples))) == []


def test_a_condition_is_learned_when_each_branch_has_support():
    _, transform = learned(pairs("paid 3>closed|paid in full>closed|due 4>open|late>open"))
    assert [transform("paid today"), transform("owing")] == ["closed", "open"]


def test_columns_are_read_by_literal_index_among_many_others():
    rows = [
        [f"w{n * 7 + c}" for c in range(30)] + [name] for n, name in enumerate(["al", "bo", "cy"])
    ]
    columns = [f"c{index}" for index in range(30)] + ["first {name}"]
    rule, _ = learned([(row, row[30].upper()) for row in rows], columns=columns)
    assert rule.program.endswith("return row[30].upper()\n")
    assert 'column "first {name}"' in rule.sentence


def test_a_late_example_among_hundreds_corrects_the_rule():
    examples = [(f"{n}.2", str(n)) for n in range(300)] + [("7.8", "8")]
    _, transform = learned(examples)
    assert transform("41.6") == "42"


def test_quotes_and_braces_in_examples_stay_text():
    tail = "'\"\\{0}\n#"
    _, transform = learned([(word, word + tail) for word in ("one", "two", "three")])
    assert transform("four") == "four" + tail


def test_the_result_does_not_depend_on_the_hash_seed_or_need_numpy():
    script = (
        "import sys; from abduce.search.text import examine; from abduce.tasks.task import *\n"
        f"print(examine(make_task({pairs(TASKS['two dates'])[:2]}, ['1/2/2003 - 4/5/2006'])))\n"
        "assert 'numpy' not in sys.modules"
    )
    results = {
        subprocess.check_output(
            [sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed}
        )
        for seed in "123"
    }
    assert len(results) == 1
    assert b"Findings" in results.pop()
