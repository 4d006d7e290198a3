"""Finding which document of a response is which document of the key."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from coreflab.corpus.io.problems import quote
from coreflab.errors import CoreflabError, warn
from coreflab.evaluation.responses.texts import Text

# What tools add to a document's name: the file's extension, and zeros before the part's number.
_ID_PADDING = re.compile(r"\.(txt|xml|tsv|conllu?)$|_0+$|(?<=_)0+(?=[0-9]+$)")


def pair_documents(
    key: Sequence[Text], response: Sequence[Text], *, key_name: str, response_name: str
) -> dict[int, Text]:
    """The response's document for each position in the key, in the key's order.

    Documents are paired by id, then by identical text, and then by id without a file's extension
    or a part's leading zeros. Two files of one document each are always paired.
    """
    if len(key) == len(response) == 1:
        return {0: response[0]}
    unpaired_key = dict(enumerate(key))
    unpaired_response = {text.document.id: text for text in response}
    pairs = {}
    for number, text in enumerate(key):
        if text.document.id in unpaired_response:
            pairs[number] = unpaired_response.pop(text.document.id)
            del unpaired_key[number]
    for identity in (_letters, _bare_id):
        for number, text in _unique_matches(unpaired_key, unpaired_response, identity).items():
            pairs[number] = unpaired_response.pop(text.document.id)
            del unpaired_key[number]

    missing = [text.document.id for text in unpaired_key.values()]
    extra = list(unpaired_response)
    if missing and extra and not pairs:
        raise CoreflabError(
            f"The {key_name} and the {response_name} have no document in common, by id or by "
            f"text: the key starts with {quote(missing[0])} and the response with "
            f"{quote(extra[0])}. Give both the same documents under the same ids. A file "
            "that lists a whole corpus as one document needs a key of the same layout."
        )
    if missing:
        warn(
            f"The {response_name} lacks {len(missing)} of the key's {len(key)} documents, first "
            f"{quote(missing[0])}. Their mentions count as missed."
        )
    if extra:
        warn(
            f"The {response_name} has {len(extra)} document(s) that the key lacks, first "
            f"{quote(extra[0])}. They are not scored."
        )
    return dict(sorted(pairs.items()))


def _unique_matches(
    key: Mapping[int, Text], response: Mapping[str, Text], identity: Callable[[Text], str]
) -> dict[int, Text]:
    """Pair the documents whose `identity` occurs exactly once on each side."""
    key_numbers, response_texts = defaultdict(list), defaultdict(list)
    for number, text in key.items():
        key_numbers[identity(text)].append(number)
    for text in response.values():
        response_texts[identity(text)].append(text)
    return {
        numbers[0]: response_texts[value][0]
        for value, numbers in key_numbers.items()
        if len(numbers) == len(response_texts[value]) == 1
    }


def _letters(text: Text) -> str:
    return text.letters


def _bare_id(text: Text) -> str:
    return _ID_PADDING.sub("", text.document.id)
