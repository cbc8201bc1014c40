"""An evaluation as one HTML page."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files
from string import Template

from kbqa.answer.results import Reading
from kbqa.evaluation.benchmarks import Gold
from kbqa.evaluation.relation_sets import SetGold, SetScore
from kbqa.evaluation.results import Result
from kbqa.evaluation.scores import CurvePoint, Scores, Speed, group_table, percent, precision_coverage

_ANSWERS_SHOWN = 12
_CURVE_POINTS = 300
# The curve's plotting area, in the units of its view box.
_WIDTH, _HEIGHT = 480, 240


def report_page(
    benchmark: str,
    overall: Scores,
    groups: Mapping[str, Mapping[str, Scores]],
    speed: Speed | None,
    results: Sequence[Result],
) -> str:
    errors = [result for result in results if result.fault]
    return _page(
        benchmark=escape(benchmark),
        questions=f"{overall.questions:,}",
        speed=speed or "",
        figures="".join(_figure_row(title, value) for title, value in overall.titled().items()),
        groups="".join(_group_section(name, group_table(name, group)) for name, group in groups.items()),
        curve=_curve_section(precision_coverage(results), overall),
        error_count=f"{len(errors):,}",
        faults=_options(result.fault for result in errors),
        kinds=_options(result.gold.kind for result in errors),
        errors="\n".join(map(_error, errors)),
    )


def relation_sets_page(
    benchmark: str,
    figures: Mapping[str, float],
    by_frequency: Sequence[Sequence[str]],
    results: Sequence[tuple[SetGold, Sequence[str], SetScore | None]],
) -> str:
    errors = [
        (gold, relations, "partly right relations" if score.f1 else "wrong relations")
        for gold, relations, score in results
        if score and score.f1 < 1
    ]
    return _page(
        benchmark=escape(benchmark),
        questions=f"{len(results):,}",
        speed="",
        figures="".join(_figure_row(title, value) for title, value in figures.items()),
        groups=_group_section("frequency", by_frequency) if by_frequency else "",
        curve="",
        error_count=f"{len(errors):,}",
        faults=_options(fault for _, _, fault in errors),
        kinds="",
        errors="\n".join(
            _details(
                gold.question,
                fault,
                None,
                {
                    "Id": str(gold.id),
                    "Gold relations": _listing([" or ".join(slot) for slot in gold.slots or ()]),
                    "Relations": _listing(relations),
                },
            )
            for gold, relations, fault in errors
        ),
    )


def _page(**parts: object) -> str:
    return Template(files(__package__).joinpath("report.html").read_text(encoding="utf-8")).substitute(parts)


def _figure_row(title: str, value: float) -> str:
    return f'<tr><th>{title}</th><td>{percent(value)}</td><td><meter value="{value:.4f}"></meter></td></tr>'


def _group_section(name: str, table: Sequence[Sequence[str]]) -> str:
    rows = (
        f"<tr><th>{escape(first)}</th>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>" for first, *cells in table
    )
    return f'<h2>By {name}</h2><table class="groups">{"".join(rows)}</table>'


def _curve_section(points: list[CurvePoint], overall: Scores) -> str:
    if len(points) < 2:
        return ""

    def place(coverage: float, precision: float) -> tuple[float, float]:
        return round(coverage * _WIDTH, 1), round((1 - precision) * _HEIGHT, 1)

    shapes = []
    for tick in range(0, 101, 25):
        x, y = place(tick / 100, tick / 100)
        shapes.append(
            f'<path d="M{x} 0V{_HEIGHT}M0 {y}H{_WIDTH}"/><text x="{x}" y="{_HEIGHT + 18}">{tick}%</text>'
            f'<text x="-22" y="{y + 4}">{tick}%</text>'
        )
    drawn = [*points[:: len(points) // _CURVE_POINTS + 1], points[-1]]
    line = " ".join("{},{}".format(*place(point.coverage, point.precision)) for point in drawn)
    shapes.append(f'<polyline points="{line}"/>')
    reached = overall.answered_accuracy if overall.answered_f1 is None else overall.answered_f1
    if overall.coverage and reached is not None:
        shapes.append('<circle cx="{}" cy="{}" r="4"/>'.format(*place(overall.coverage, reached)))
    measure = "accuracy" if overall.best_f1 is None else "answer F1"
    return (
        f"<h2>Precision and coverage</h2><p>The {measure} among the answered, as ever less confident readings are "
        f'given. The dot is what the system answered.</p><svg viewBox="-50 -10 {_WIDTH + 75} {_HEIGHT + 55}" '
        f'role="img" aria-label="Precision against coverage">{"".join(shapes)}'
        f'<text x="{_WIDTH / 2}" y="{_HEIGHT + 38}">Share of questions answered</text></svg>'
    )


def _options(names: Iterable[str | None]) -> str:
    counts = Counter(escape(name) for name in names if name)
    return "".join(f'<option value="{name}">{name} ({count:,})</option>' for name, count in counts.most_common())


def _error(result: Result) -> str:
    details = _expected(result.gold) | _given(result.answer.best or Reading())
    details["Declined"] = result.answer.reason.message if result.answer.reason else None
    return _details(result.gold.question, result.fault, result.gold.kind, details)


def _details(question: str, fault: str | None, kind: str | None, details: Mapping[str, str | None]) -> str:
    listed = "".join(f"<dt>{term}</dt><dd>{escape(str(text))}</dd>" for term, text in details.items() if text)
    return (
        f'<details data-fault="{fault}" data-kind="{escape(kind or "")}"><summary>'
        f"{escape(question)} <small>{fault}</small></summary><dl>{listed}</dl></details>"
    )


def _expected(gold: Gold) -> dict[str, str | None]:
    return {
        "Id": gold.id,
        "Gold answers": None if gold.answers is None else _listing(gold.answers) or "(none)",
        "Gold subject": gold.subject,
        "Gold relation": _listing(["^" * inverse + iri for iri, inverse in gold.relations or ()]),
    }


def _given(best: Reading) -> dict[str, str | None]:
    return {
        "Reading": best.reading,
        "Answers": _listing([answer.label for answer in best.answers]),
        "Subject": f"{best.subject.label} ({best.subject.value})" if best.subject else None,
        "Relation": "^" * best.relation.inverse + best.relation.value if best.relation else None,
        "Confidence": f"{best.confidence:.2f}" if best.confidence else None,
        "SPARQL": best.sparql,
    }


def _listing(items: Sequence[str]) -> str:
    more = len(items) - _ANSWERS_SHOWN
    return "; ".join(items[:_ANSWERS_SHOWN]) + (f"; and {more:,} more" if more > 0 else "")
