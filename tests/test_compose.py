"""The question composer, checked by running its scripts on the triples that it writes."""

import operator
import re
from collections import Counter, defaultdict

import pyoxigraph as ox
import pytest

from kbqa.terms import RDF, RDFS
from kbqa.training.compose import NamePool, invented_world, read_world
from kbqa.training.compose.english import Verb, graded, plural
from kbqa.training.compose.lexicon import lexicon

POOL = NamePool(["Ada Byron", "Émile Roux"], [], ["God Save the Queen", 'The "Quoted" One', "{Braces}"], [])
SEEDS = range(len(lexicon().domains))
CLOSERS = {"list", "count", "sum", "average", "exists", "describe", "unsupported"}
TESTS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Triples:
    """A written KB, and an interpreter of scripts that shares no code with the composer."""

    def __init__(self, world, folder):
        world.write(folder / "kb.nt")
        self.edges = defaultdict(lambda: defaultdict(set))
        for quad in ox.parse(path=folder / "kb.nt"):
            subject, relation, value = quad.subject.value, quad.predicate.value, quad.object.value
            self.edges[relation, False][subject].add(value)
            self.edges[relation, True][value].add(subject)

    def walk(self, nodes, path):
        for step in path:
            nodes = {end for node in nodes for end in self.edges[step].get(node, ())}
        return nodes

    def members(self, iri):
        return self.walk({iri} | self.walk({iri}, [(RDFS + "subClassOf", True)]), [(RDF + "type", True)])

    def scores(self, node, path):
        """The numbers or years that the path leads to, or else how many nodes."""
        ends = self.walk({node}, path)
        numbers = [re.fullmatch(r"(\d{4})-\d\d-\d\d|([\d.]+)", end) for end in ends]
        return [float(match[1] or match[2]) for match in numbers] if numbers and all(numbers) else [len(ends)]

    def named(self, move, text, path):
        if move.target:
            return {move.target}
        values = {value for step in path for inverse in (False, True) for value in self.edges[step[0], inverse]}
        return {value for value in values if text.lower() in (value.lower(), plural(value).lower())}

    def run(self, scripted):
        """The final set, or None for a script with a move that this interpreter leaves out."""
        nodes, moves = set(), scripted.moves
        for move in moves[:-1]:
            text = scripted.question[slice(*move.span)] if move.span else ""
            if move.op == "name":
                nodes = self.named(move, text, moves[1].path)
            elif move.op == "class":
                nodes = self.members(move.target)
            elif move.op == "ends":
                nodes = set().union(*self.edges[move.path[0]].values())
            elif move.op == "follow":
                nodes = self.walk(nodes, move.path)
            elif move.op == "type":
                nodes &= self.members(move.target)
            elif move.op in ("has", "some"):
                ends = self.named(move, text, move.path) if move.op == "has" else None
                reached = {node: self.walk({node}, move.path) for node in nodes}
                hits = {node for node in nodes if (reached[node] if ends is None else reached[node] & ends)}
                nodes = hits if move.variant == "is" else nodes - hits
            elif move.op == "compare" and (move.target or text.isdigit()):
                bound = self.scores(move.target, move.path)[0] if move.target else int(text)
                test = TESTS[move.variant]
                nodes = {node for node in nodes if any(test(score, bound) for score in self.scores(node, move.path))}
            else:
                return None
        return nodes


@pytest.mark.parametrize("seed", SEEDS)
def test_scripts_are_well_formed_and_have_answers(seed, tmp_path):
    world = invented_world(seed, POOL)
    kb = Triples(world, tmp_path)
    questions = world.questions(120, seed)
    assert len(questions) == 120
    answered = []
    for scripted in questions:
        question, moves = scripted.question, scripted.moves
        assert not re.search("[\x00-\x1f\ue000-\uf8ff|]|  |\\{\\d?\\}", question)
        assert moves[-1].op in CLOSERS
        assert moves[0].op in ("name", "class" if world.typed else "ends", "unsupported")
        for move in moves:
            assert len(move.path) <= 3
            assert all(kb.edges[step] for step in move.path)
            if move.span and move.target:
                (label,) = kb.walk({move.target}, [(RDFS + "label", False)])
                forms = (label, plural(label), label.split()[-1])
                named = question[slice(*move.span)].lower()
                # The span of "which is older, A or B?" holds both names, and the target is A.
                if move.op == "name" and moves[1].op == "rank":
                    named = named.partition(" or ")[0]
                assert named in map(str.lower, forms), question
        if moves[-1].op not in ("exists", "unsupported") and (nodes := kb.run(scripted)) is not None:
            answered.append(bool(nodes))
    assert sum(answered) >= 0.97 * len(answered) > 50


def test_the_mix_has_every_move_and_both_truths(tmp_path):
    ops, truths = Counter(), Counter()
    for seed in SEEDS[:12]:
        world = invented_world(seed, POOL)
        kb = Triples(world, tmp_path)
        for scripted in world.questions(200, 0):
            ops.update({move.op for move in scripted.moves})
            if scripted.moves[-1].op == "exists" and (nodes := kb.run(scripted)) is not None:
                truths[bool(nodes)] += 1
    narrowing = {"type", "has", "some", "compare", "or", "rank", "limit"}
    assert set(ops) == CLOSERS | narrowing | {"name", "class", "ends", "follow"}
    assert 0.02 < ops["unsupported"] / 2400 < 0.06
    assert 0.3 < truths[True] / truths.total() < 0.8


def test_oldest_is_the_highest_age_but_the_earliest_date(tmp_path):
    seen = Counter()
    for seed in SEEDS[:20]:
        world = invented_world(seed, POOL)
        kb = Triples(world, tmp_path)
        for scripted in world.questions(300, 0):
            ranks = [move for move in scripted.moves if move.op == "rank"]
            if len(ranks) == 1 and " oldest" in scripted.question:
                relation, _ = ranks[0].path[-1]
                is_date = all(re.match(r"\d{4}", value) for value in kb.edges[relation, True])
                seen[is_date, ranks[0].variant] += 1
    assert set(seen) == {(True, "min"), (False, "max")}


def test_seeds_decide_everything():
    first, second = invented_world(5, POOL), invented_world(5, POOL)
    assert first.triples == second.triples
    assert first.questions(50, 1) == second.questions(50, 1) != first.questions(50, 2)


def test_a_converted_table_is_worded_from_its_columns(tmp_path):
    rows = ["@prefix : <http://t/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> ."]
    for row, name in enumerate(["Alba", "Brio", "Cato", "Dune", "Echo", "Fern"]):
        rows.append(
            f':k{row} a :Kites ; rdfs:label "{name}" ; :Name "{name}" ; :Price {10 + 7 * row} ; :xq_z {row} ;'
            f' :Shape "{["box", "delta"][row % 2]}" ; :Club_ID :c{row % 3} .'
            f':c{row % 3} a :club ; rdfs:label "club {row % 3}" ; :Town "Town {"ABC"[row % 3]}" .'
        )
    (tmp_path / "kb.ttl").write_text("\n".join(rows))
    questions = read_world(tmp_path / "kb.ttl").questions(400, 0)
    used = {relation for scripted in questions for move in scripted.moves for relation, _ in move.path}
    assert used == {f"http://t/{column}" for column in ("Name", "Price", "Shape", "Club_ID", "Town")}
    cheapest = [scripted for scripted in questions if "cheapest" in scripted.question]
    assert cheapest
    for scripted in cheapest:
        ranks = [(move.path[-1][0], move.variant) for move in scripted.moves if move.op == "rank"]
        assert ("http://t/Price", "min") in ranks or scripted.moves[0].op == "unsupported"
    assert not any(move.op == "name" and "/c" in (move.target or "") for s in questions for move in s.moves)


def test_inflection():
    write = Verb.parse("^write")
    assert write.finite() == "wrote"
    assert write.passive().finite(many=True) == "were written by"
    assert write.passive().negative().reduced() == "not written by"
    assert Verb.parse("lie in").inverted("it", False) == "does it lie in"
    assert Verb.parse("lie in").reduced() == "lying in"
    assert [plural(noun) for noun in ("place of birth", "city", "son or daughter")] == [
        "places of birth",
        "cities",
        "sons or daughters",
    ]
    assert [graded(word, True) for word in ("heavy", "large", "expensive")] == ["heaviest", "largest", "most expensive"]
