# Found by abduce, with its built-in search.
# It reproduces 3 of 3 examples.
# It takes text.
#
# Write the last word of the text.


def transform(text: str) -> str:
    return text.split()[-1]


# For `abduce apply`: the columns that it reads, and when to doubt its answer.
ABDUCE_TABLE = {
    "version": 2,
    "columns": ("name", "suffix"),
    "type": "text",
    "reads": 1,
    "reads_blanks": False,
    "rivals": [
        {
            "program": "def transform(row):\n    return row[0].split()[1]\n",
            "sentence": "Write the second word.",
            "insists": True,
        }
    ],
    "checks": [
        {
            "program": "def familiar(row, answer):\n    return not row[1]\n",
            "reason": "suffix is empty in every example",
        }
    ],
    "known": ((("Ida de Vos", ""), "de Vos"),),
    "missing": ("blank", ""),
    "other_order": "",
    "by_shape": False,
}
