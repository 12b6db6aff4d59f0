# Found by abduce, with its built-in search.
# It reproduces 4 of 4 examples.
# It takes text.
#
# Write the last word of the text.


def transform(text: str) -> str:
    return text.split()[-1]


# For `abduce apply`: the columns that it reads, and when to doubt its answer.
ABDUCE_TABLE = {
    "version": 3,
    "columns": ("name",),
    "type": "text",
    "reads": 1,
    "reads_blanks": False,
    "cleans": False,
    "lookups": [],
    "rivals": [
        {
            "program": "def transform(text: str) -> str:\n    return text.split()[1]\n",
            "sentence": "Write the second word of the text.",
            "insists": False,
        }
    ],
    "checks": [],
    "known": (),
    "missing": ("doubt",),
    "other_order": "",
    "by_shape": True,
    "accepted": (),
    "digest": "a37a029efb04cd25",
}
