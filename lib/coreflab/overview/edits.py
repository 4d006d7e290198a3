"""A story's timeline with the changes that a person has made to its rows."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from coreflab.corpus.documents import Document, Edit, Mention
from coreflab.features.dates import Period
from coreflab.overview.events import Event
from coreflab.overview.timeline import Role, find_timeline, is_reworded


def edited_timeline(
    events: Sequence[Event], *, began: date | None
) -> tuple[list[Event], dict[Event, Role]]:
    """The events as edited, in order of time, and the timeline's. An edit puts one on it."""
    edits = {event: edit for event in events if (edit := _edit_of(event))}
    unedited = find_timeline(events, began=began)
    # A row that was changed or removed must not come back in another article's words.
    displaced = [e for e in edits if e not in unedited and edits[e].role in (None, "removed")]
    unedited = {
        event: role
        for event, role in unedited.items()
        if not any(e.article is not event.article and is_reworded(e, event) for e in displaced)
    }
    roles: dict[Event, Role | None] = {}
    for event in events:
        if (edit := edits.get(event)) is None:
            roles[event] = unedited.get(event)
            continue
        changed = _changed(event, edit)
        as_news = replace(changed, is_news=True)  # which has a role, whatever its wording
        if edit.role == "removed":
            roles[changed] = None
        else:
            roles[changed] = edit.role or find_timeline([as_news], began=began)[as_news]
    in_order = sorted(roles, key=lambda event: event.period.first if event.period else date.max)
    return in_order, {event: role for event in in_order if (role := roles[event])}


def edited_mention(document: Document, edit: Edit) -> Mention | None:
    """The shortest mention of an event around the edit's place, as another model's may be wider."""
    around = (
        mention
        for mention in document.mentions
        if mention.kind == "event" and mention.start <= edit.place.start < mention.end
        if mention.end >= edit.place.end
    )
    return min(around, key=lambda mention: mention.end - mention.start, default=None)


def _edit_of(event: Event) -> Edit | None:
    own = [
        edit
        for item in event.chain.mentions
        for edit in item.document.edits
        if edited_mention(item.document, edit) is item.mention
    ]
    combined = None
    for edit in sorted(own, key=lambda edit: edit.number):
        combined = edit.after(combined) if combined else edit
    return combined


def _changed(event: Event, edit: Edit) -> Event:
    if edit.date:
        period = Period.of(*map(int, edit.date.split("-")))
        event = replace(event, period=period, date_source="correction")
    return replace(event, label=edit.label or event.label)
