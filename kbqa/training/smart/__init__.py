"""Relation-set prediction on SMART's data: the recipe of Benmaarouf and Steinmetz (2021), and kbqa's own head."""
