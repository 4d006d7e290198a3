"""What a page of the chain browser holds."""

import json
import re

import numpy as np

from coreflab.evaluation.metrics import score_labels


def conll_f1_of(page, *, events=True):
    """The score of the page's chains against the page's key."""
    data = json.loads(re.search('type="application/json">(.*?)</script>', page)[1])
    response, key = np.array([row[2:4] for row in data["mentions"] if row[1] == events]).T
    return score_labels(key, response).conll_f1


def texts(page, selector):
    """The text of each element that the selector finds in an open tab."""
    return page.locator(selector).all_text_contents()
