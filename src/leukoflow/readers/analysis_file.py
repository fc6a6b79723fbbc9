"""The TOML file that lists a cohort's questions."""

import tomllib
from dataclasses import fields
from pathlib import Path

from leukoflow.errors import InputError, listing, nearest, reading, repeated
from leukoflow.questions import Question


def read_questions(path: Path | None, from_options: Question) -> list[Question]:
    """Keys above the first `[[questions]]` hold for all of them."""
    if path is None:
        questions = [] if from_options == Question() else [from_options]
    elif from_options != Question():
        raise InputError("give either --analysis or the options of one question. The file can hold both")
    else:
        with reading(path):
            try:
                shared = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            except tomllib.TOMLDecodeError as error:
                raise InputError(f"it is not valid TOML: {error}") from None
            listed = shared.pop("questions", [{}])
            known = [spec.name for spec in fields(Question)]
            if unknown := [key for own in [shared, *listed] for key in own if key not in known]:
                raise InputError(f"it has the unknown key {unknown[0]!r}{nearest(unknown[0], [*known, 'questions'])}")
            questions = [Question(**shared | own) for own in listed]
    for number, question in enumerate(questions, start=1):
        if faults := question.faults():
            raise InputError(f"question {question.title or number!r}: {'; '.join(faults)}")
    if twice := repeated(question.title for question in questions):
        raise InputError(f"more than one question is called {listing(twice)}. Name each with the key question")
    return questions
