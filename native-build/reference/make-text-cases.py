#!/usr/bin/env python3
"""make-text-cases.py MINILM_FOLDER: records what Python gives for the tokenizers and text models of the tests.

It needs tokenizers, onnx, sympy and onnxruntime 1.26. The folder is onnx/target/minilm, after a build.
"""

import json
import math
import random
import sys
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from onnxruntime.quantization import quantize_dynamic
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

ROOT = Path(__file__).parents[2]
OUTPUT = ROOT / "onnx/src/test/resources/text"
END = "<|endoftext|>"
TEXTS = [
    "", " ", "a", "Hello, world!", "  two  spaces \t and\n\nlines\r\n", "It's what they'd've DON'T do not 'S",
    "Café déjà vu, naïve Ångström; cafe\u0301 ǅ İstanbul ΟΔΟΣ ß ẞ ﬁn ½ ２０２４", "東京タワーへ行く。你好，世界！한국어 텍스트",
    "👩‍👩‍👧 🇵🇦 👍🏽 🫠 ❤️ ok", "nul\0 bell\a esc\x1b del\x7f nel\x85 zw\u200b\u200d bom\ufeff bad\ufffd soft\xadhyphen",
    "nb\xa0sp\u2028ls\u3000id\x0b\x0c\x1c", "مرحبا بالعالم שָׁלוֹם नमस्ते สวัสดี", "3.14159 1,000,000 ٣٤ x²", "$5+<a>^`|~ — “q” … ¿",
    f"a[SEP]b [MASK] [mask] {END} x{END}y <pad>  z  <mask> word sword words", "x" * 101 + " " + "y" * 100,
]
SENTENCES = [
    "A tensor lives off the heap.", "The shuffle writes blocks and reads them.", "Hello", "", "The card sends the bytes.",
    "Café in 東京 👍", "A tensor lives on the heap.", "Spark runs tasks on executors. " * 40,
]
PROMPTS = ["The work", "License", "You may not use this file except in", "a", "Any terms and", "東京 👍", "of the", "such a form"]
LLAMA_WORDS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
Json = dict[str, Any]


def trained(folder: str, tokenizer: Tokenizer, trainer: trainers.Trainer) -> None:
    """A file that exists is kept, since training breaks ties at random."""
    if not (OUTPUT / folder / "tokenizer.json").exists():
        tokenizer.train_from_iterator((ROOT / "LICENSE").read_text().splitlines() + TEXTS[:-1], trainer)
        tokenizer.save(str(OUTPUT / folder / "tokenizer.json"), pretty=False)


def train() -> None:
    bpe = Tokenizer(models.BPE())
    bpe.pre_tokenizer, bpe.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trained("decoder", bpe, trainers.BpeTrainer(vocab_size=400, special_tokens=[END], initial_alphabet=alphabet))
    pieces = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    pieces.normalizer, pieces.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    pieces.post_processor, pieces.decoder = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2)), decoders.WordPiece()
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    trained("classifier", pieces, trainers.WordPieceTrainer(vocab_size=400, special_tokens=special))


def kind(name: str, **fields: Any) -> Json:
    return {"type": name, **fields}


def added(content: str, *flags: str) -> Json:
    return {"id": 0, "content": content} | {f: f in flags for f in ("single_word", "lstrip", "rstrip", "normalized", "special")}


def variants() -> dict[str, tuple[str, Json]]:
    """By name: the folder of a tokenizer, and the parts of it to replace."""
    def byte_level(prefix: bool = False, regex: bool = True) -> Json:
        return kind("ByteLevel", add_prefix_space=prefix, trim_offsets=True, use_regex=regex)

    def before_bytes(*steps: Json) -> Json:
        return {"pre_tokenizer": kind("Sequence", pretokenizers=[*steps, byte_level(prefix=True, regex=False)])}

    def split(regex: str, behavior: str, invert: bool = False) -> Json:
        return kind("Split", pattern={"Regex": regex}, behavior=behavior, invert=invert)

    def truncation(length: int, strategy: str, side: str) -> Json:
        return {"truncation": {"max_length": length, "strategy": strategy, "direction": side, "stride": 0}}

    def bert(clean: bool, accents: bool | None, lowercase: bool) -> Json:
        return kind("BertNormalizer", clean_text=clean, handle_chinese_chars=clean, strip_accents=accents, lowercase=lowercase)

    tokens = [added(END, "special"), added("<mask>", "lstrip", "special"), added("<pad>", "rstrip"), added("  ", "normalized"),
              added("word", "single_word"), added("HELLO", "normalized"), added("東京"), added("東京タワー")]
    cleaning = [kind("NFKD"), kind("StripAccents"), kind("Lowercase"), kind("Strip", strip_left=True, strip_right=True),
                kind("Replace", pattern={"Regex": r"\s+"}, content="$ "), kind("Prepend", prepend="_")]
    padding = {"strategy": "BatchLongest", "direction": "Left", "pad_to_multiple_of": 8, "pad_id": 0, "pad_type_id": 1, "pad_token": "[PAD]"}
    roberta = kind("RobertaProcessing", sep=["a", 2], cls=["b", 1], trim_offsets=True, add_prefix_space=True)
    all_variants = {
        "minilm": ("minilm", {}),
        "minilm unlimited": ("minilm", {"truncation": None, "padding": None}),
        "wordpiece": ("classifier", truncation(23, "LongestFirst", "Right")),
        "wordpiece left": ("classifier", truncation(12, "LongestFirst", "Left") | {"padding": padding, "decoder": None}),
        "wordpiece second": ("classifier", truncation(120, "OnlySecond", "Right") | {"pre_tokenizer": kind("WhitespaceSplit")}),
        "gpt2": ("decoder", {}),
        "roberta": ("decoder", {"pre_tokenizer": byte_level(prefix=True), "post_processor": roberta}),
        "llama": ("decoder", before_bytes(split(LLAMA_WORDS, "Isolated")) | {"model": {"ignore_merges": True}}),
        "added": ("decoder", {"added_tokens": tokens, "normalizer": kind("Lowercase")}),
        "cleaning": ("decoder", {"normalizer": kind("Sequence", normalizers=cleaning)}),
        "characters": ("decoder", {"pre_tokenizer": kind("Whitespace"), "model": {"unk_token": END, "fuse_unk": True}}),
        "digits": ("decoder", before_bytes(kind("Digits", individual_digits=True), kind("Punctuation", behavior="Contiguous"))),
        "words": ("decoder", before_bytes(kind("Whitespace"), kind("Digits", individual_digits=False))),
        "inverted": ("decoder", before_bytes(split(r"\p{Han}+|\p{L}+", "Removed", invert=True))),
        "bert bytes": ("decoder", before_bytes(kind("BertPreTokenizer")) | {"normalizer": bert(True, None, True)}),
        "bert cased": ("decoder", {"normalizer": bert(True, None, False)}),
        "bert accents": ("decoder", {"normalizer": bert(False, True, False)}),
    }
    for form in ("NFC", "NFD", "NFKC"):
        all_variants[form] = ("decoder", {"normalizer": kind(form)})
    for behavior in ("Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"):
        all_variants[behavior] = ("decoder", before_bytes(split("[ aeo]", behavior)))
    return all_variants


def checksum(tokenizer: Tokenizer, texts: list[str]) -> int:
    """Of all that the tokenizer gives for one batch."""
    lines = [f"{e.ids}{e.type_ids}{e.attention_mask}{tokenizer.decode(e.ids)}{tokenizer.decode(e.ids, False)}"
             for e in tokenizer.encode_batch(texts)]
    return zlib.crc32("".join(lines).encode())


def every_character() -> list[str]:
    """Those of the first two planes, each after a letter and before a mark, but for letters that are newer than Java 25."""
    newer = [range(0xD800, 0xE000), range(0xA7CE, 0xA7D5), range(0x16EA0, 0x16ED4)]
    return ["".join(f"a{chr(c)}\u0323 " for c in range(start, start + 4096) if not any(c in r for r in newer))
            for start in range(0, 0x20000, 4096)]


def tokenizer_cases(minilm: Path) -> Json:
    rng = random.Random(1)
    mixed = ["".join(t[at : at + rng.randrange(9)] for t in rng.choices(TEXTS, k=8) for at in [rng.randrange(len(t) + 1)])
             for _ in range(150)]
    cases = {}
    for name, (folder, changes) in variants().items():
        file = json.loads(((minilm if folder == "minilm" else OUTPUT / folder) / "tokenizer.json").read_text())
        tokenizer = Tokenizer.from_str(json.dumps(file | changes | {"model": file["model"] | changes.get("model", {})}))
        pairs = [tokenizer.encode(first, second) for first, second in zip(TEXTS, TEXTS[3:] + [" ".join(TEXTS) * 3])]
        case = cases[name] = {"folder": folder, "changes": changes}
        case["pairs"] = zlib.crc32("".join(f"{e.ids}{e.type_ids}" for e in pairs).encode())
        if name != "wordpiece second":  # That strategy refuses a single text that is too long.
            case["texts"] = [checksum(tokenizer, [text]) for text in TEXTS]
            case["mixed"] = checksum(tokenizer, mixed)
        if name in ("minilm", "minilm unlimited", "gpt2", "llama"):
            case["long"] = checksum(tokenizer, [" ".join(TEXTS) * 300, "the" * 50_000, " " * 50_000 + "x"])
        if name in ("bert bytes", "NFC", "NFKC", "cleaning", "gpt2"):
            case["blocks"] = [checksum(tokenizer, [block]) for block in every_character()]
    return {"texts": TEXTS, "mixed": mixed, "cases": cases}


def run(session: onnxruntime.InferenceSession, ids: list[int]) -> np.ndarray:
    """The first output for one whole sequence: no batch, no padding and an empty cache."""
    row = np.array([ids])
    known = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row),
             "position_ids": np.arange(len(ids))[None]}
    empty = np.zeros((1, 2, 0, 8), np.float32)
    return session.run(None, {port.name: known.get(port.name, empty) for port in session.get_inputs()})[0][0]


def split_mix(state: int) -> tuple[int, int]:
    """The next state and the next number."""
    z = state = (state + 0x9E3779B97F4A7C15) % 2**64
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        z = (z ^ z >> shift) * factor % 2**64
    return state, z ^ z >> 31


def generate(session: onnxruntime.InferenceSession, prompt: list[int], how: Json) -> list[int]:
    ids, state = list(prompt), how.get("seed", 0)
    for token in prompt:
        state = split_mix(state)[1] + token
    while len(ids) < min(len(prompt) + how["maxNewTokens"], 96):
        logits = run(session, ids)[-1].astype(np.float64)
        order = np.argsort(-logits, kind="stable")[: how.get("topK")]
        token = order[0]
        if "temperature" in how:
            sums = np.cumsum(np.exp((logits[order] - logits.max()) / how["temperature"]))
            state, bits = split_mix(state)
            kept = sums[np.searchsorted(sums, how.get("topP", 1) * sums[-1])]
            token = order[np.searchsorted(sums, math.ldexp(bits >> 11, -53) * kept, side="right")]
        if token in map(int, how.get("stopTokens", "0").split(",")):
            break
        ids.append(int(token))
    return ids[len(prompt) :]


def model_cases(minilm: Path) -> Json:
    def load(folder: Path) -> tuple[Tokenizer, onnxruntime.InferenceSession]:
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.no_padding()
        return tokenizer, onnxruntime.InferenceSession(folder / "model.onnx")

    tokenizer, session = load(minilm)
    tokens = [run(session, tokenizer.encode(text).ids).astype(np.float64) for text in SENTENCES]
    pooled = {"mean": [t.mean(0) for t in tokens], "cls": [tokens[0][0]], "max": [tokens[0].max(0)], "last": [tokens[0][-1]]}
    cases: Json = {"sentences": SENTENCES, "prompts": PROMPTS, **{name: np.round(v, 6).tolist() for name, v in pooled.items()}}
    tokenizer, session = load(OUTPUT / "classifier")
    tokenizer.enable_truncation(96)
    cases["logits"] = [run(session, tokenizer.encode(text).ids).tolist() for text in SENTENCES]
    tokenizer, session = load(OUTPUT / "decoder")
    cases["generations"] = []
    for how in ({"maxNewTokens": 24}, {"maxNewTokens": 500}, {"maxNewTokens": 24, "temperature": 1.0, "seed": 7},
                {"maxNewTokens": 24, "temperature": 0.7, "topK": 20, "topP": 0.9, "seed": -3},
                {"maxNewTokens": 40, "temperature": 2.0, "stopTokens": ",".join(map(str, range(0, 400, 16)))}):
        new = [generate(session, tokenizer.encode(prompt).ids, how) for prompt in PROMPTS]
        cases["generations"].append({"options": {k: str(v) for k, v in how.items()}, "tokens": new, "texts": tokenizer.decode_batch(new)})
    return cases


def main() -> None:
    train()
    quantize_dynamic(OUTPUT / "classifier/model.onnx", OUTPUT / "classifier/quantized.onnx")
    quantize_dynamic(OUTPUT / "decoder/no-cache.onnx", OUTPUT / "decoder/quantized.onnx")
    for name, cases in (("tokenizer", tokenizer_cases), ("model", model_cases)):
        (OUTPUT / f"{name}-cases.json").write_text(json.dumps(cases(Path(sys.argv[1])), separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
