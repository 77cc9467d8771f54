"""Questions with a reason for every answer."""

from minitx.viz.widgets.base import Json, Widget


class Quiz(Widget):
    """Each question has a `text`, and `answers` that each have a `text`, `reason` and `right`."""

    _module = "quiz"

    def __init__(self, questions: list[Json]) -> None:
        super().__init__({"questions": questions})
