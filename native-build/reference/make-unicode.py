#!/usr/bin/env python3
"""Writes the character classes of the tokenizers, by asking the Python package tokenizers about every character."""

from collections.abc import Callable, Iterator
from pathlib import Path

import tokenizers
from tokenizers import normalizers, pre_tokenizers

OUTPUT = Path(__file__).parents[2] / "onnx/src/main/resources/io/chagres/onnx/internal/tokens/unicode.txt"
ALL = [chr(c) for c in range(0x110000) if not 0xD800 <= c < 0xE000]
NFD = normalizers.NFD().normalize_str
NFKD = normalizers.NFKD().normalize_str


def bert(step: str) -> Callable[[str], str]:
    steps = ("clean_text", "handle_chinese_chars", "strip_accents", "lowercase")
    return normalizers.BertNormalizer(**{name: name == step for name in steps}).normalize_str


def normalized() -> set[str]:
    """All that decomposes, is part of a decomposition, or lets the marks on its two sides change places."""
    found = set()
    for c in ALL:
        if NFKD(c) != c:
            found |= {c, *NFD(c)}
        elif NFD(f"\u0345{c}\u0334")[0] != "\u0345":
            found.add(c)
    return found


def ranges(members: set[str]) -> Iterator[str]:
    codes = {ord(c) for c in members}
    starts = sorted(c for c in codes if c - 1 not in codes)
    ends = sorted(c for c in codes if c + 1 not in codes)
    return (f"{start:x}-{end:x}" for start, end in zip(starts, ends))


def main() -> None:
    clean, space, strip = bert("clean_text"), bert("handle_chinese_chars"), bert("strip_accents")
    marks = normalizers.StripAccents().normalize_str
    words = pre_tokenizers.BertPreTokenizer().pre_tokenize_str
    tables = {
        "control": {c for c in ALL if not clean(c)},
        "punctuation": {c for c in ALL if len(words(f"a{c}a")) == 3},
        "ideograph": {c for c in ALL if space(c) != c},
        "nonspacing": {c for c in ALL if not strip(c)},
        "mark": {c for c in ALL if not marks(c)},
        "normalized": normalized(),
    }
    lines = [f"# Written by native-build/reference/make-unicode.py, from tokenizers {tokenizers.__version__}. Do not edit."]
    for name, members in tables.items():
        spans = list(ranges(members))
        lines += [" ".join([name, *spans[at : at + 10]]) for at in range(0, len(spans), 10)]
    OUTPUT.parent.mkdir(parents=True, exist_ok=True)
    OUTPUT.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
