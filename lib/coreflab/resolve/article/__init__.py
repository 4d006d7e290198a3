"""The mentions of one article, and the entity chains inside it."""

from coreflab.resolve.article.chains import Antecedents
from coreflab.resolve.article.entity_types import ENTITY_TYPES
from coreflab.resolve.article.model import ArticleModel, ArticleSettings

__all__ = ["ENTITY_TYPES", "Antecedents", "ArticleModel", "ArticleSettings"]
