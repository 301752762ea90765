"""What a routines.yaml says about one routine, and when its schedule comes round."""

import hashlib
from datetime import datetime
from typing import Annotated, Literal, Self

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from tzlocal import get_localzone

from sweepspace_tui.rules.written import slug
from sweepspace_tui.store.user_models import UserModel

LONGEST_JOB = 10_000
LONGEST_CRON = 200
EVENTS = {"base-moves": "When the base branch moves", "task-merges": "When a task merges"}

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_FIELDS = "Write five fields: minute, hour, day, month and weekday, as in `0 9 * * mon-fri`"


def checked_cron(typed: str) -> str:
    """Returns the five fields, with single spaces. Raises `ValueError`."""
    cron = " ".join(typed.lower().split())
    cron = _NICKNAMES.get(cron, cron)
    if len(cron) > LONGEST_CRON:
        raise ValueError(f"A schedule can have {LONGEST_CRON} characters, in five fields")
    if len(cron.split()) != 5:
        raise ValueError(_FIELDS)
    try:
        next(CronSim(cron, datetime(2000, 1, 1)))
    except CronSimError as error:
        raise ValueError(f"{error}. {_FIELDS}") from None
    except StopIteration:
        raise ValueError("That day never comes") from None
    return cron


def next_time(cron: str, after: float) -> float:
    """The first time later than `after`, by the local clock.

    As in Debian's cron, a fixed time that daylight saving skips or repeats comes once.
    """
    times = (it.timestamp() for it in CronSim(cron, datetime.fromtimestamp(after, get_localzone())))
    return next(moment for moment in times if moment > after)


def in_words(cron: str) -> str:
    return CronSim(cron, datetime(2000, 1, 1)).explain()


def _trimmed(value: object) -> object:
    if not isinstance(value, str):
        return value
    return value.replace("\r\n", "\n").encode(errors="replace").decode().strip()


Event = Annotated[
    Literal["base-moves", "task-merges"], BeforeValidator(lambda value: slug(str(value)))
]


class Routine(UserModel):
    bot: Annotated[str, AfterValidator(slug)]
    job: Annotated[str, Field(min_length=1, max_length=LONGEST_JOB), BeforeValidator(_trimmed)]
    cron: Annotated[str, AfterValidator(checked_cron)] | None = None
    when: Event | None = None

    @model_validator(mode="after")
    def _has_one_trigger(self) -> Self:
        if bool(self.cron) == bool(self.when):
            raise ValueError("a routine needs either `cron` or `when`")
        return self

    @property
    def trigger(self) -> str:
        """Such as "At 09:00 every day"."""
        return in_words(self.cron) if self.cron else EVENTS[self.when or ""]

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.bot, self.job, self.cron, self.when)).encode()).hexdigest()
