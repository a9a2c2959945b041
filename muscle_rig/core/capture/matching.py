"""Which columns of a take belong to which keys."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from unicodedata import normalize

from ..errors import RigError
from ..face.key_names import plain_name

# What Character Creator, MetaHuman and Daz put round a name.
_VENDORS = re.compile(r"^(A\d\d_|CTRL_expressions_|facs_(bs|jnt|ctrl)_)|_div2$", re.IGNORECASE)
_SIDE_FIRST = re.compile(r"^((?i:left|right)|[LlRr](?=[._ -]))[._ -]?(.+)")


@lru_cache(4096)
def spelling(name: str) -> str:
    """The same text for every usual spelling of a column's or a key's name. It ends in the side, if there is one."""
    return plain_name(_SIDE_FIRST.sub(r"\2_\1", _VENDORS.sub("", normalize("NFKC", name).strip())))


def match_keys(columns: Sequence[str], keys: Sequence[str]) -> dict[str, list[int]]:
    """For each key of one mesh that the take moves, the columns whose mean it is.

    A column without a side moves both the left and the right key, and a key without one follows both columns.
    """
    columns_by, keys_by = _by_spelling(columns), _by_spelling(keys)
    matches = {}
    for word, namesakes in keys_by.items():
        stem, both = word[:-1], (word + "l", word + "r")
        if word in columns_by:
            sources = [word]
        elif _has_sides(stem, keys_by) and word[-1] in "lr" and stem in columns_by and stem not in keys_by:
            sources = [stem]
        elif _has_sides(word, columns_by) and not _has_sides(word, keys_by):
            sources = list(both)
        else:
            continue
        # Of namesakes, such as "jawOpen" and "old:jawOpen", only one may move, or the face would move twice as far.
        names = [keys[key] for key in namesakes]
        for key in [name for name in names if name in columns] or [min(names, key=len)]:
            matches[key] = [_only(columns_by[source], columns, key) for source in sources]
    return matches


def find_column(columns: Sequence[str], name: str) -> int | None:
    found = _by_spelling(columns).get(spelling(name))
    return _only(found, columns, name) if found else None


def _by_spelling(names: Sequence[str]) -> dict[str, list[int]]:
    groups = defaultdict(list)
    for number, name in enumerate(names):
        groups[spelling(name)].append(number)
    return dict(groups)


def _has_sides(stem: str, words: dict[str, list[int]]) -> bool:
    return stem + "l" in words and stem + "r" in words


def _only(found: list[int], columns: Sequence[str], key: str) -> int:
    best = [column for column in found if columns[column] == key] or found
    if len(best) > 1:
        first, second = (columns[column] for column in best[:2])
        raise RigError(f'The columns "{first}" and "{second}" both match "{key}". Delete or rename one of them.')
    return best[0]
