"""What the synthesizer learns from three examples, checked through the exported source."""

import os
import subprocess
import sys
import unicodedata

import pytest

from abduce.search.text import Problem, examine, synthesize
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
    "factor and offset": "212>100.0|50>10.0|0>-17.8|98>36.7|-40>-40.0",
    "ranges off the tens": "83>75-84|47>45-54|31>25-34|25>25-34|64>55-64",
    "unusual multiple": "30>36|100>108|50>60|13>24|72>72",
    "two units": "201>3h 21m|615>10h 15m|67>1h 7m|59>0h 59m",
    "thousands, read": "41.8K>41800|90.6M>90600000|7K>7000|1.5B>1500000000|12>12",
    "thousands, written": "179178>179.2K|385824829>385.8M|4512>4.5K|2400000000>2.4B",
    "every number": "pay 6.24 or 84.76>pay 6 or 85|1.5, 2.2, 9.9>2, 2, 10|x 7.1>x 7|3.5!>4!",
    "mask": "8356914482369>*********2369|69487524>****7524|495849849>*****9849|123456>**3456",
    "phones": "454.933.4928>(454) 933-4928|+1 217 458 7313>(217) 458-7313"
    "|8546935569>(854) 693-5569|1-800-555-0101>(800) 555-0101",
    "titles": "Dr. Ada King>King, Ada|Bo Li Jr.>Li, Bo|Max Born>Born, Max|Mr. Al Wu, PhD>Wu, Al",
    "months later": "2021-03-14>2021-09-14|2018-10-24>2019-04-24|2017-02-25>2017-08-25"
    "|2023-08-31>2024-02-29",
    "days from a column": "2021-03-14;30>2021-04-13|2018-12-24;9>2019-01-02|2017-02-25;4>2017-03-01"
    "|2020-02-28;1>2020-02-29",
    "date in three columns": "19;12;1986>Fri|10;4;2023>Mon|21;7;2010>Wed|1;2;2024>Thu",
    "carry": "2024-02-12 20:10>Feb 12, 8PM|2026-07-16 09:53>Jul 16, 10AM"
    "|1992-10-11 13:37>Oct 11, 2PM|2023-12-31 23:45>Jan 1, 12AM",
    "zone offset": "2005-07-06T14:15-05:00>2005-07-06 19:15|2018-01-15T22:58-08:00>2018-01-16 06:58"
    "|1985-04-03T19:55+01:00>1985-04-03 18:55|2020-01-01T03:00+05:30>2019-12-31 21:30",
    "parts left out": "9 Mar 2012>2012-03-09|Sep 2001>2001-09|1983>1983|May 1999>1999-05"
    "|1 June 2020>2020-06-01",
    "stand-ins": "9 Nov 1984>09/11/1984|Feb 2005>??/02/2005|2006>??/??/2006|1999>??/??/1999"
    "|4 May 2001>04/05/2001",
    "no date": "2021-06-01>Tuesday|soon>Invalid|2020-01-13>Monday|>Invalid|2021-02-30>Invalid",
    "age": "1950-06-20;2001-06-19>50|1988-01-05;2020-03-01>32|1971-12-30;1990-07-04>18"
    "|2000-02-29;2021-02-28>20",
    "minutes between": "2024-03-05 10:15;2024-03-05 11:02>47|2024-03-05 23:50;2024-03-06 00:25>35"
    "|2024-04-01 08:00;2024-04-01 10:09>129|2024-04-01 08:00;2024-04-02 08:01>1441",
    "unix time": "1600000000123>2020-09-13 12:26|1234567890999>2009-02-13 23:31"
    "|1700003600000>2023-11-14 23:13|946684800000>2000-01-01 00:00",
    "reciprocal": "8>7.5|25>2.4|48>1.25|5>12",
    "rate": "410;82>300|95;30>190|1220;150>488|60;45>80",
    "discount": "19.99;3;0.1>53.97|5.25;4;0.25>15.75|120;1;0.05>114.00|8;2;0>16.00",
    "total of columns": "12;7;30;151>200|5;81;2;19>107|44;3;9;260>316|1;2;3;4>10",
    "items": "a b, c>2|d>1|e, f, g h i>3|j,k,l,m>4",
    "first filled": ";bo;x1>bo|al;cy;x2>al|;di;x3>di|ed;;x4>ed",
    "labelled value": "/p?id=7&ref=mail>mail|/q?ref=web&n=2>web|/r?a=1&ref=ad#top>ad"
    "|/s?href=no&ref=tv>tv",
    "escapes": "Jos\\xe9>José|Zo\\u00eb>Zoë|Al>Al|Ren\\xe9e>Renée",
    "groups": "a1b2c3>A1:B2:C3|00ff10ee>00:FF:10:EE|9c4d>9C:4D|0a0b0c0d0e>0A:0B:0C:0D:0E",
    "hexadecimal": "#ff8000>255 128 0|#0a1b2c>10 27 44|#c0ffee>192 255 238|#101010>16 16 16",
    "sizes": "7000000>7.0 MB|900>900 B|59232>59.2 kB|2000>2.0 kB|12>12 B|1377557908>1.4 GB",
    "year first": "760204>4 Feb 1976|970323>23 Mar 1997|831221>21 Dec 1983|230607>7 Jun 2023",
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


@pytest.mark.parametrize(
    "examples",
    [
        "Ada King>A.K.|Bo Li>B.L.|Max Born>M.B.|Émilie Ångström>É.Å.|राम शर्मा>रा.श.|น้ำ ดี>น้.ดี.",
        "ada king>Ada King|bo li>Bo Li|max born>Max Born|émilie müller>Émilie Müller",
        "Lovelace>Lov|Turing>Tur|Born>Bor|Géométrie>Géo",
        "Lovelace>ce|Turing>ng|Born>rn|Chloé>oé",
        "adaKing>King|boLi>Li|maxBorn>Born|zoéÉcuyer>Écuyer",
    ],
)
def test_a_combining_mark_stays_with_its_letter(examples):
    examples = pairs(unicodedata.normalize("NFD", examples))
    _, transform = learned(examples[:3], [examples[3][0]])
    assert [(x, transform(x)) for x, _ in examples] == examples


def test_a_plain_rule_is_exported_in_plain_idioms_and_words():
    rule, _ = learned(pairs(TASKS["initial"])[:3])
    assert rule.program.endswith('return text.split()[-1] + ", " + text[0] + "."\n')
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


def test_a_long_rule_reads_its_own_columns_when_it_is_given_only_those():
    rows = [("7", "ab", "2021-03-14"), ("8", "cde", "1999-12-25"), ("9", "fg", "2010-07-19")]
    outputs = ("ab: 14 March 2021", "cde: 25 December 1999", "fg: 19 July 2010")
    found, namespace = examine(Problem(rows, outputs, [])), {}
    exec(found.rule(found.best.term, [1, 2]).program, namespace)
    assert namespace["transform"](["hi", "2002-05-30"]) == "hi: 30 May 2002"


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
        "import sys; from abduce.search.text import synthesize; from abduce.tasks.task import *\n"
        f"print(synthesize(make_task({pairs(TASKS['two dates'])[:2]}, ['1/2/2003 - 4/5/2006'])))\n"
        "assert 'numpy' not in sys.modules"
    )
    results = {
        subprocess.check_output(
            [sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed}
        )
        for seed in "123"
    }
    assert len(results) == 1
    assert b"Rule" in results.pop()
