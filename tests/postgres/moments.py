"""Random dates and times near the edges of days and of summer time, in their ISO spellings."""

import datetime as dt
from dataclasses import dataclass
from random import Random
from zoneinfo import ZoneInfo

# Each zone's clock readings at which something happens.
_EDGES = {
    None: ["1970-01-01", "2024-03-01", "2025-01-01", "2025-04-12 12:00", "1900-03-01"],
    "UTC": ["2025-04-01", "2000-02-29"],
    "America/New_York": ["2025-03-09 02:00", "2025-11-02 01:00", "2100-03-14 02:00"],
    "Europe/London": ["2025-03-30 01:00", "2025-10-26 01:00", "2025-07-01"],
    # Midnight is skipped, and the hour before it repeated.
    "America/Sao_Paulo": ["2018-11-04", "2019-02-17"],
    # By half an hour.
    "Australia/Lord_Howe": ["2025-10-05 02:00", "2025-04-06 01:30"],
    "Asia/Kathmandu": ["1986-01-01", "2025-05-01"],
    # The whole day is skipped.
    "Pacific/Apia": ["2011-12-30"],
}
_STEPS_SECONDS = [0, 0, 0, 1e-6, 0.25, 0.5, 1, 60, 900, 1800, 1800, 3600, 3600, 7200, 86_400]
_OFFSETS_MINUTES = [0, 0, 120, -480, 330, -210, 840]


@dataclass(frozen=True)
class Spelling:
    separator: str
    is_padded: bool
    omits_seconds: bool
    offset_style: str

    @classmethod
    def draw(cls, random: Random) -> "Spelling":
        style = random.choice(["Z", "+00", "+0000", "+00:00"])
        return cls(random.choice(" T"), random.random() < 0.3, random.random() < 0.2, style)

    def _clock(self, time: dt.time) -> str:
        text = time.isoformat("microseconds")
        if self.is_padded:
            return text
        text = text.rstrip("0").rstrip(".")
        return text.removesuffix(":00") if self.omits_seconds and len(text) == 8 else text

    def _offset(self, moment: dt.datetime) -> str:
        text = moment.strftime("%:z")
        match self.offset_style:
            case "Z":
                return text.replace("+00:00", "Z")
            case "+00":
                return text.removesuffix(":00")
            case "+0000":
                return text.replace(":", "")
        return text

    def __call__(self, value: dt.date | dt.time) -> str:
        if isinstance(value, dt.datetime):
            clock = self._clock(value.time())
            return f"{value.date()}{self.separator}{clock}{self._offset(value)}"
        return self._clock(value) if isinstance(value, dt.time) else value.isoformat()


class Moments:
    """Values close enough to one edge that they often meet."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self.zone = random.choice([None, None, *_EDGES])
        self._edge = dt.datetime.fromisoformat(random.choice(_EDGES[self.zone]))
        self._tzinfo = ZoneInfo(self.zone or "UTC")

    def clock(self) -> dt.datetime:
        steps = [self._random.choice([-1, 1]) * s for s in self._random.sample(_STEPS_SECONDS, 2)]
        return self._edge + dt.timedelta(seconds=sum(steps))

    def date(self) -> dt.date:
        return self._edge.date() + dt.timedelta(days=self._random.choice([-31, -1, 0, 0, 1, 2]))

    def offset(self) -> dt.timezone:
        return dt.timezone(dt.timedelta(minutes=self._random.choice(_OFFSETS_MINUTES)))

    def instant(self) -> dt.datetime:
        """Either the instant or its own clock is near the edge."""
        if self._random.random() < 0.3:
            return self.clock().replace(tzinfo=self.offset())
        local = self.clock().replace(tzinfo=self._tzinfo, fold=self._random.randrange(2))
        return local.astimezone(self.offset())

    def any(self) -> dt.date:
        return self._random.choice([self.date, self.clock, self.clock, self.instant])()
