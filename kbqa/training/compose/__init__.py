"""Composed training questions, with their scripts, over invented KBs and KBs converted from tables."""

from kbqa.training.compose.invent import invented_world
from kbqa.training.compose.naming import NamePool
from kbqa.training.compose.read import read_world
from kbqa.training.compose.world import World

__all__ = ["NamePool", "World", "invented_world", "read_world"]
