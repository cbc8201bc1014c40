"""All the relations of a vocabulary that a question needs."""

from kbqa.relation.sets.opening import open_predictor
from kbqa.relation.sets.predictor import RelationPredictor, RelationSet, ScoredRelation

__all__ = ["RelationPredictor", "RelationSet", "ScoredRelation", "open_predictor"]
