# Found by abduce, with its built-in search.
# It reproduces 3 of 3 examples.
# It takes text.
#
# Write the first character of the text, then the first character of its last word.


def transform(text: str) -> str:
    return text[0] + text.split()[-1][0]


# For `abduce apply`: the columns that it reads, and when to doubt its answer.
ABDUCE_TABLE = {
    "version": 1,
    "columns": ("name",),
    "type": "text",
    "rivals": ("def transform(text):\n    return text[0] + text.split()[1][0]\n",),
    "checks": ("def familiar(text, answer):\n    return answer.isupper()\n",),
}
