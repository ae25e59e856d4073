"""The roles that a column may play, and the words by which each is known.

A name is a pattern of groups such as "drop|dest x": a heading needs a word from each group.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from coreset_gym.readers.tables.kinds import Kind


class Role(NamedTuple):
    meaning: str
    names: tuple[str, ...]  # the best first
    beside: str = ""  # words that may stand in any of those names
    loose: tuple[str, ...] = ()  # names that admit unknown words too
    holds: Kind = Kind.NUMBER  # what a column must hold to go by a loose name
    never: str = ""  # words that rule a loose name out
    under_any_name: Kind = Kind(0)  # content that speaks for itself


Vocabulary = Mapping[str, Role]

TIME_UNIT = "seconds"  # among a heading's words, this stands for any unit of time
TIME = "t|ts|time|timestamp|datetime"
ANY_TIME = f"{TIME}|stamp|epoch|timestep|zeit|uhrzeit|hora|heure|at"
DATE = "date|datum|day|fecha"
FRAME = "frame|frames|fr|step|steps|tick|ticks"
ID = "id|identifier|no|nr|num|number|ref"
_DURATION = "duration|dur|dauer|stay"
SPAN = f"time|zeit|{_DURATION}|{TIME_UNIT}"
TRAVEL = "travel|drive|driving|transit|journey|wait|waiting|lead|total|elapsed|cycle"
AFTERWARDS = (
    "end|ended|finish|finished|completed|completion|done|closed|updated|modified|eta|actual"
)
AFTER_RELEASE = "sla|within"
PICKUP = "pick|pickup|from|origin|source|start|src|pu"
DELIVERY = "drop|dropoff|delivery|deliver|delivered|dest|destination|dst|unload|unloading"
DROP = f"{DELIVERY}|to|end|goal|target|do"

_CLOCK = f"{ANY_TIME}|{DATE}|{TIME_UNIT}|utc|gps|sim|unix|base|on"
_PLACE = "pos|pose|position|location|loc|coord|coordinate|center|centre|world|map|utm|gps|p"
_SITE = "place|location|loc|station|site|bin|slot|node|room|address|point|stop|zone"
_NO_PLACE = (
    "v|vel|velocity|speed|acc|accel|acceleration|orientation|rotation|quat|angular|linear|twist"
    f"|gyro|size|dim|scale|max|err|error|dir|heading|force|offset|delta|{TIME_UNIT}"
)
_MOVER = (
    "client|agent|ped|pedestrian|pers|person|user|object|obj|track|target|particle|node|vehicle|veh"
    "|car|taxi|cab|bus|truck|bike|ship|vessel|robot|drone|driver|player|animal|individual|entity"
    "|asset|container"
)
_TASK = "task|order|job|request|trip|ride|ticket|shipment|booking|auftrag"
_LOADING = "load|loading|pick|picking|stop|work|task|job"
_SERVICE = "service|handling|processing|dwell"
_DUE = f"due|deadline|latest|promised|{AFTER_RELEASE}"
_EARLIEST = "earliest|ready|available"
_WINDOW = "window|tw"
_AXES = {
    "x": ("x", "x|px|easting|east"),
    "y": ("y", "y|py|northing|north"),
    "lon": ("the longitude", "lon|lng|long|longitude"),
    "lat": ("the latitude", "lat|latitude"),
    "point": ("the point", "geom|geometry|wkt"),
}
_WHEN = Kind.MOMENT | Kind.DATE | Kind.SPAN
_DAYS = Kind.DATE | Kind.MOMENT | Kind.NUMBER | Kind.OTHER | Kind.WORDS
_LABEL = Kind.NUMBER | Kind.WORDS | Kind.OTHER


def _position(ends: tuple[str, ...], loose: str, never: str, prefix: str = "") -> dict[str, Role]:
    """The roles of one point. `ends` are the words that say which point it is, the best first."""
    return {
        prefix + axis: Role(
            f"{meaning} of the drop-off" if prefix else meaning,
            tuple(f"{end} {words}" for end in ends),
            f"{_PLACE}|{_SITE}|up|off",
            (loose if axis == "point" else f"{loose} {words}",),
            Kind.POINT if axis == "point" else Kind.NUMBER,
            f"{_NO_PLACE}|{never}",
        )
        for axis, (meaning, words) in _AXES.items()
    }


def _window(
    meaning: str, words: str, edge: str, side: str, beside: str, never: str, *more: str
) -> Role:
    names = (f"{side} {words}", f"{side} {_WINDOW} {edge}", *more)
    loose = tuple(f"{name} {ANY_TIME}|{DATE}|by" for name in names)
    beside = f"{_CLOCK}|{beside}|by|in|arrival"
    return Role(meaning, names, beside, loose, _WHEN | Kind.NUMBER, never)


_OTHER_TIMES = (
    f"{AFTERWARDS}|stop|{DELIVERY}|{_DUE}|earliest|{_WINDOW}|{_SERVICE}|{_DURATION}|birth|expiry"
)
_DATE = Role("the date", (DATE,), "utc", (DATE,), _DAYS, _OTHER_TIMES, Kind.DATE)
_FRAME_NUMBER = f"{FRAME} {ID}|index|idx"
_FLOOR = "floor|storey|deck|etage|stockwerk"

TRACE: Vocabulary = {
    "t": Role(
        "the time",
        (TIME, f"{ANY_TIME}|{TIME_UNIT}|elapsed|created|recorded", FRAME, _FRAME_NUMBER, DATE),
        _CLOCK,
        (f"{ANY_TIME}|{DATE}", FRAME),
        _WHEN | Kind.NUMBER,
        f"{_OTHER_TIMES}|{TRAVEL}|delta|diff",
        Kind.MOMENT | Kind.DATE,
    ),
    "date": _DATE,
    "id": Role(
        "the id of a client",
        (
            f"id|pid|uid|mmsi|icao|{_MOVER}",
            "tag|device|tracker|unit|imei",
            "trip|traj|trajectory|journey|flight|name|callsign",
            f"{_MOVER} name",
            "call sign",
        ),
        f"{ID}|local|24",
        ("mmsi|icao", f"{_MOVER} {ID}|name"),
        _LABEL,
        "type|class|model|group",
    ),
    **_position(("", _MOVER, "start"), "", "end|goal|dest|destination|home|origin"),
    "floor": Role("the floor", (_FLOOR,), ID, holds=_LABEL),
}

TASKS: Vocabulary = {
    "t": Role(
        "the time",
        (
            "release|released|requested|ordered|placed|placement|arrival",
            f"request {ANY_TIME}|{DATE}",
            TIME,
            "stamp|epoch|timestep|zeit|uhrzeit|hora|heure|elapsed|recorded",
            "created|creation|received|submitted",
            f"order {ANY_TIME}|{DATE}",
            "ready",
            f"pickup|start|started {ANY_TIME}|{DATE}",
            f"{FRAME}|{TIME_UNIT}|{DATE}",
        ),
        _CLOCK,
        ("release|released|requested|ordered|placed|created", f"{ANY_TIME}|{DATE}"),
        _WHEN,
        f"{_OTHER_TIMES}|{TRAVEL}",
        Kind.MOMENT | Kind.DATE,
    ),
    "date": _DATE,
    "id": Role("the task's id", (f"{_TASK} {ID}", _TASK, "id|name"), f"{ID}|name", holds=_LABEL),
    **_position((f"{PICKUP}|task", ""), "", DROP),
    **_position((DROP,), DROP, "", "drop_"),
    "place": Role("the place", (PICKUP, _SITE), f"{_SITE}|{ID}|name|code|up", holds=_LABEL),
    "drop_place": Role(
        "the drop-off's place",
        ("to|dest|destination|dst|drop|dropoff", f"{DROP} {_SITE}"),
        f"{_SITE}|{ID}|name|code|off",
        holds=_LABEL,
    ),
    "service": Role(
        "the service time",
        (_SERVICE, f"load|loading|picking|work {SPAN}", f"{_LOADING}|pickup duration", _DURATION),
        f"{SPAN}|pickup|up",
        (f"{_SERVICE} {SPAN}",),
        Kind.NUMBER | Kind.SPAN,
        f"{DELIVERY}|{AFTERWARDS}|start|begin",
    ),
    "drop_service": Role(
        "the drop-off's service time",
        (f"{DELIVERY} {_SERVICE}", "unload|unloading", "drop|dropoff duration"),
        f"{SPAN}|off",
        (f"{DELIVERY} {_SERVICE} {SPAN}",),
        Kind.NUMBER | Kind.SPAN,
    ),
    "load": Role("the load", ("load|demand|payload", "weight|mass", "quantity|qty"), f"{_TASK}|kg"),
    "priority": Role("the priority", ("priority|prio|urgency",), f"{_TASK}|level", holds=_LABEL),
    "earliest": _window(
        "the earliest time", _EARLIEST, "start|open|from", "", f"{PICKUP}|{_TASK}", DELIVERY
    ),
    "due": _window(
        "the deadline",
        _DUE,
        "end|close|to",
        "",
        f"{PICKUP}|{_TASK}",
        DELIVERY,
        "required|need|needed by",
    ),
    "drop_earliest": _window(
        "the drop-off's earliest time", _EARLIEST, "start|open|from", DELIVERY, "off", ""
    ),
    "drop_due": _window(
        "the drop-off's deadline", _DUE, "end|close", DELIVERY, "off", "", "deliver by"
    ),
    "floor": Role(
        "the floor", (f"{_FLOOR}|level|z",), f"{PICKUP}|{DROP}|{ID}|up|off", holds=_LABEL
    ),
}

LOCATIONS: Vocabulary = {
    "id": Role("a place's name", (f"name|id|code|label|{_SITE}",), ID, ("",), _LABEL),
    **_position(("",), "", ""),
    "floor": TASKS["floor"],
}

WORDS = frozenset(
    word
    for role in (*TRACE.values(), *TASKS.values(), *LOCATIONS.values())
    for word in re.findall(r"[a-z]+", " ".join((*role.names, *role.loose, role.beside, role.never)))
)
