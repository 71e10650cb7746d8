"""Embeds the "text" of each line of a JSON Lines file with all-MiniLM-L6-v2, on one thread.

Writes 384 little-endian 32-bit floats a line: the mean of the token vectors, at unit length.
Needs numpy, onnxruntime, tokenizers and huggingface_hub.
"""

import argparse
import gzip
import json
from itertools import batched, groupby
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"


def embed(texts: list[str]) -> np.ndarray:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)

    tokens = [tokenizer.encode(text).ids for text in texts]
    vectors = np.empty((len(texts), 384), dtype="<f4")
    # Texts of one length share a batch, so nothing is padded.
    by_length = sorted(range(len(texts)), key=lambda row: len(tokens[row]))
    for _, alike in groupby(by_length, key=lambda row: len(tokens[row])):
        for rows in batched(alike, 32):
            ids = np.array([tokens[row] for row in rows], dtype=np.int64)
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            vectors[list(rows)] = model.run(None, inputs)[0].mean(axis=1)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path)
    parser.add_argument("vectors", type=Path)
    args = parser.parse_args()
    with (gzip.open if args.texts.suffix == ".gz" else open)(args.texts, "rt", encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    embed(texts).tofile(args.vectors)


if __name__ == "__main__":
    main()
