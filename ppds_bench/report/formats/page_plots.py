"""Turn matplotlib's SVG into an element of the page, whose series the filters can fade."""

from typing import NamedTuple
from xml.etree import ElementTree

from markupsafe import Markup

from ppds_bench.report.figures.drawn import RenderedFigure, Subject
from ppds_bench.report.formats.page_filters import Filters


class Plot(NamedTuple):
    svg: Markup
    tokens: str
    """Of every method and budget in it."""


def plot(figure: RenderedFigure, description: str, filters: Filters) -> Plot:
    """Return a figure's SVG, with the tokens of each series and mark in its `data-fade`."""
    root = ElementTree.fromstring(figure.svg)
    for element in root.iter():  # HTML needs no namespaces.
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
        element.tail = None
    for child in list(root):  # A style inside an SVG would apply to the whole page.
        if child.tag == "metadata" or child.find("style") is not None:
            root.remove(child)
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": description}

    subjects = []
    for group in root.iter("g"):
        if subject := Subject.from_gid(group.attrib.pop("id", "")):
            subjects.append(subject)
            _add_tokens(group, subject, filters)
    return Plot(Markup(ElementTree.tostring(root, "unicode")), filters.of_subjects(subjects))


def _add_tokens(group: ElementTree.Element, subject: Subject, filters: Filters) -> None:
    """Label an artist's group. In a series, also label each mark or error bar with its budget."""
    group.set("data-fade", filters.of_subjects([subject]))
    marks = group.findall(".//use") or group.findall("path")
    if subject.method and len(marks) == len(subject.budgets):
        for mark, budget in zip(marks, subject.budgets, strict=True):
            mark.set("data-fade", filters.of_subjects([Subject(budgets=[budget])]))
        group.set("class", "series")
