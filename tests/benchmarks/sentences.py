#!/usr/bin/env python3
"""Embeds distinct lines of English, and writes them as raw float32 for `vernier-benchmarks --file`.

The lines are the prose in the comments and documentation of the installed Python packages, which a
machine with PyTorch has plenty of. The embeddings are mean-pooled and of unit length.
"""

import argparse
import re
import sysconfig
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

PROSE = re.compile(rb"^[ \t#*/]*((?:[A-Za-z][a-z']*[,.;:]? ){4}[ -~]{10,100})$", re.MULTILINE)
BATCH = 8192


def prose(most: int) -> list[str]:
    lines: dict[bytes, None] = {}
    for path in sorted(Path(sysconfig.get_path("purelib")).rglob("*")):
        if path.suffix in {".py", ".pyi", ".h", ".hpp", ".cuh", ".md", ".rst"} and path.is_file():
            lines.update(dict.fromkeys(PROSE.findall(path.read_bytes())))
        if len(lines) >= most:
            break
    return [line.decode() for line in lines][:most]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--rows", type=int, default=1_010_000, help="at most")
    args = parser.parse_args()

    tokenizer = AutoTokenizer.from_pretrained(args.model)
    model = AutoModel.from_pretrained(args.model).half().cuda()
    lines = prose(args.rows)
    parts = []
    with torch.inference_mode():
        for first in range(0, len(lines), BATCH):
            batch = lines[first : first + BATCH]
            tokens = tokenizer(batch, padding="max_length", truncation=True, max_length=32)
            inputs = {key: torch.tensor(value).cuda() for key, value in tokens.items()}
            states = model(**inputs).last_hidden_state.float()
            sums = (states * inputs["attention_mask"].unsqueeze(2)).sum(dim=1)
            parts.append(torch.nn.functional.normalize(sums))
    rows = torch.cat(parts)
    rows[torch.randperm(len(rows))].cpu().numpy().tofile(args.output)
    print(f"{len(rows)} rows of {rows.shape[1]} values")


if __name__ == "__main__":
    main()
