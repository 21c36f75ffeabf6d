"""Reading a date and a time with its time zone, as people write them."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

# Only year, month, day is read, because 03/04 is two different days.
_DATE_AND_TIME = re.compile(
    r"(?P<day>\d{4}-\d\d-\d\d)(?:t|,? +)(?P<hour>\d\d?)(?P<rest>:\d\d(?::[\d.]+)?)"
    r"(?: *(?P<half>[ap])\.?m\b\.?)? *(?P<zone>.*)"
)
_OFFSET = re.compile(r"(?:utc|gmt)? *(?P<sign>[-+−–]) *(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?")
_ANYWHERE_ON_EARTH = timezone(timedelta(hours=-12))
_FIXED_ZONES = {
    "z": UTC,
    "utc": UTC,
    "gmt": UTC,
    "aoe": _ANYWHERE_ON_EARTH,
    "anywhere on earth": _ANYWHERE_ON_EARTH,
}


def parse_datetime(text: str) -> datetime:
    """Read text such as "2027-03-01 17:00 UTC+1". Raises ValueError unless it means exactly one moment."""
    match = _DATE_AND_TIME.fullmatch(" ".join(text.lower().split()))
    if match is None:
        raise ValueError("it is not a date and a time")
    hour = int(match["hour"])
    if match["half"]:  # a.m. or p.m.
        if not 1 <= hour <= 12:
            raise ValueError("the hour is not from 1 to 12")
        hour %= 12
        if match["half"] == "p":
            hour += 12
    local_time = datetime.fromisoformat(f"{match['day']}T{hour:02}{match['rest']}")
    zone = _find_zone(match["zone"].strip("( )"), local_time)
    return local_time.replace(tzinfo=zone)


def _find_zone(name: str, local_time: datetime) -> tzinfo:
    """Return the time zone with this name, which is in lower case. Raises ValueError."""
    if name in _FIXED_ZONES:
        return _FIXED_ZONES[name]
    if match := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
        return timezone(offset if match["sign"] == "+" else -offset)
    zone_keys = {key.lower(): key for key in available_timezones() if "/" in key}
    lower_case_key = name.replace(" ", "_")
    if lower_case_key in zone_keys:
        return ZoneInfo(zone_keys[lower_case_key])
    zones = [ZoneInfo(key) for key in zone_keys.values()]
    return _abbreviated_zone(name.upper(), local_time, zones)


def _abbreviated_zone(abbreviation: str, local_time: datetime, zones: list[ZoneInfo]) -> tzinfo:
    """Return the offset that a name such as CET stands for. Raises ValueError if it may mean two.

    People write EST in July too, when some places that use that name are on summer time. So every place that
    ever uses the name in that year must have the same offset on that day, and be using the name.
    """
    days = local_time, datetime(local_time.year, 1, 15), datetime(local_time.year, 7, 15)
    meanings = set()
    for zone in zones:
        if any(zone.tzname(day) == abbreviation for day in days):
            meanings.add((zone.tzname(local_time), zone.utcoffset(local_time)))
    if len(meanings) == 1:
        name, offset = meanings.pop()
        if name == abbreviation and offset is not None:
            return timezone(offset)
    raise ValueError("its time zone is unknown, or has more than one meaning")
