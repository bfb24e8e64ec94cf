"""Time zones as tills name them: by IANA's names, or by those of Ruby on Rails."""

from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from store_copilot.importing.cells import Unreadable
from store_copilot.importing.columns import plain

# Most of Rails' names are the last part of an IANA name, as "London" is. These are the rest.
_RAILS = {
    "Africa/Algiers": "West Central Africa",
    "Africa/Johannesburg": "Pretoria",
    "America/Chicago": "Central Time (US & Canada)",
    "America/Denver": "Mountain Time (US & Canada)",
    "America/Edmonton": "Alberta",
    "America/Guatemala": "Central America",
    "America/Guyana": "Georgetown",
    "America/Halifax": "Atlantic Time (Canada)",
    "America/Indiana/Indianapolis": "Indiana (East)",
    "America/Juneau": "Alaska",
    "America/Lima": "Quito",
    "America/Los_Angeles": "Pacific Time (US & Canada)",
    "America/Mexico_City": "Guadalajara",
    "America/New_York": "Eastern Time (US & Canada)",
    "America/Nuuk": "Greenland",
    "America/Phoenix": "Arizona",
    "America/Regina": "Saskatchewan",
    "America/Sao_Paulo": "Brasilia",
    "America/St_Johns": "Newfoundland",
    "America/Vancouver": "Pacific Time (Canada)",
    "Asia/Almaty": "Astana",
    "Asia/Bangkok": "Hanoi",
    "Asia/Colombo": "Sri Jayawardenepura",
    "Asia/Karachi": "Islamabad",
    "Asia/Kolkata": "Chennai, Mumbai, New Delhi",
    "Asia/Muscat": "Abu Dhabi",
    "Asia/Shanghai": "Beijing",
    "Asia/Tokyo": "Osaka, Sapporo",
    "Asia/Yekaterinburg": "Ekaterinburg",
    "Atlantic/Cape_Verde": "Cape Verde Is.",
    "Atlantic/South_Georgia": "Mid-Atlantic",
    "Etc/GMT+12": "International Date Line West",
    "Europe/London": "Edinburgh",
    "Europe/Moscow": "St. Petersburg",
    "Europe/Zurich": "Bern",
    "Pacific/Apia": "Samoa",
    "Pacific/Auckland": "Wellington",
    "Pacific/Chatham": "Chatham Is.",
    "Pacific/Fakaofo": "Tokelau Is.",
    "Pacific/Guadalcanal": "Solomon Is.",
    "Pacific/Honolulu": "Hawaii",
    "Pacific/Majuro": "Marshall Is.",
    "Pacific/Midway": "Midway Island",
    "Pacific/Noumea": "New Caledonia",
    "Pacific/Pago_Pago": "American Samoa",
    "Pacific/Tongatapu": "Nuku'alofa",
}


@lru_cache(maxsize=256)
def zone_named(name: str) -> ZoneInfo:
    if key := _keys().get(plain(name)):
        return ZoneInfo(key)
    raise Unreadable("time zone", name, "is not known.")


@cache
def _keys() -> dict[str, str]:
    # With its sign dropped, "GMT+1" could not be told from "GMT-1".
    keys = sorted(key for key in available_timezones() if not any(map(str.isdigit, key)))
    cities = {plain(key.rpartition("/")[2]): key for key in keys if key.count("/")}
    rails = {plain(name): key for key, names in _RAILS.items() for name in names.split(", ")}
    return cities | {plain(key): key for key in keys if "/" in key} | rails
