"""Randomly initialised encoders of a few thousand weights, saved in the real file formats."""

import re
import string

import torch
import transformers as hf
from tokenizers import pre_tokenizers

from coreflab.corpus.documents import Document, Mention, MentionInContext

MINI_LM = "sentence-transformers/all-MiniLM-L6-v2"
WINDOW = 48
WIDTH = 32
CHARACTERS = string.ascii_letters + string.digits + string.punctuation + "é"
WORDS = ["the", "storm", "hit", "town", "fire", "vote", "deal", "took", "over", "ing"]


def _word_piece(tokenizer):
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *CHARACTERS, *WORDS]
    pieces += [f"##{piece}" for piece in (*CHARACTERS, *WORDS)]
    return tokenizer(vocab={piece: n for n, piece in enumerate(pieces)}, do_lower_case=False)


def _byte_level(tokenizer, special):
    words = [f"Ġ{word}" for word in WORDS]
    merges = list(dict.fromkeys((word[:n], word[n]) for word in words for n in range(1, len(word))))
    pieces = [*special, *sorted(pre_tokenizers.ByteLevel.alphabet()), *map("".join, merges)]
    return tokenizer(vocab={piece: n for n, piece in enumerate(pieces)}, merges=merges)


def _unigram():
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", *CHARACTERS, *(f"▁{word}" for word in WORDS)]
    return hf.XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in (*pieces, "<mask>")])


def save_encoder(family, folder, *, layers=4, seed=0):
    """Save a model with its pretraining head, as the hub's are, and return the folder's name."""
    size = {"hidden_size": WIDTH, "num_hidden_layers": layers, "num_attention_heads": 2}
    size |= {"max_position_embeddings": WINDOW, "initializer_range": 0.1}
    bert = size | {"intermediate_size": 2 * WIDTH}
    roberta = bert | {"max_position_embeddings": WINDOW + 2, "type_vocab_size": 1}
    if family == "bert":
        tokenizer, config = _word_piece(hf.BertTokenizer), hf.BertConfig(**bert)
    elif family == "electra":
        tokenizer, config = _word_piece(hf.BertTokenizer), hf.ElectraConfig(**bert)
    elif family in ("albert", "grouped albert"):
        groups = 1 if family == "albert" else layers
        tokenizer = _word_piece(hf.BertTokenizer)
        config = hf.AlbertConfig(**bert, embedding_size=8, num_hidden_groups=groups)
    elif family == "distilbert":
        tokenizer = _word_piece(hf.DistilBertTokenizer)
        config = hf.DistilBertConfig(**size, hidden_dim=2 * WIDTH)
    elif family == "roberta":
        tokenizer = _byte_level(hf.RobertaTokenizer, ["<s>", "<pad>", "</s>", "<unk>", "<mask>"])
        config = hf.RobertaConfig(**roberta)
    elif family == "xlm-roberta":
        tokenizer, config = _unigram(), hf.XLMRobertaConfig(**roberta)
    else:
        tokenizer = _byte_level(hf.GPT2Tokenizer, ["<|endoftext|>"])
        config = hf.GPT2Config(**size, bos_token_id=0, eos_token_id=0)
    config.vocab_size = len(tokenizer)
    torch.manual_seed(seed)
    head = hf.AutoModelForCausalLM if family == "gpt2" else hf.AutoModelForMaskedLM
    head.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def mention(marked):
    """The mention whose spans stand between « and » in a one-sentence document."""
    parts = re.split("[«»]", marked)
    ends = [len("".join(parts[: n + 1])) for n in range(len(parts) - 1)]
    spans = tuple(zip(ends[::2], ends[1::2], strict=True))
    return MentionInContext(Document("d1", "".join(parts)), Mention(spans, "event"))
