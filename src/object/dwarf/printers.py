"""Shows L1's times, durations and texts in gdb as a program writes them."""

import datetime
import json

import gdb


def _fraction(nanoseconds: int, step: int) -> str:
    digits = f"{nanoseconds:09}"
    while digits.endswith("0" * step):
        digits = digits[:-step]
    return f".{digits}" if digits else ""


def _time(value: gdb.Value) -> str:
    seconds, nanoseconds = divmod(int(value), 10**9)
    moment = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=seconds)
    return f"{moment.isoformat()}{_fraction(nanoseconds, 3)}Z"


def _duration(value: gdb.Value) -> str:
    seconds, nanoseconds = divmod(abs(int(value)), 10**9)
    return f"{'-' if int(value) < 0 else ''}{seconds}{_fraction(nanoseconds, 1)}s"


def _text(value: gdb.Value) -> str:
    array = value.cast(gdb.lookup_type("u8").array(value.type.sizeof - 1))
    text = bytes(int(array[i]) for i in range(value.type.sizeof)).split(b"\0")[0]
    return json.dumps(text.decode(errors="replace"), ensure_ascii=False)


class _L1Printer:
    def __init__(self, text: str) -> None:
        self.text = text

    def to_string(self) -> str:
        return self.text


def _l1_printer(value: gdb.Value) -> _L1Printer | None:
    shows = {(gdb.TYPE_CODE_INT, "time"): _time, (gdb.TYPE_CODE_INT, "duration"): _duration}
    is_text = value.type.code == gdb.TYPE_CODE_STRING
    show = _text if is_text else shows.get((value.type.code, value.type.name or ""))
    return _L1Printer(show(value)) if show and not value.is_optimized_out else None


_owner = gdb.current_objfile()
if _owner is not None:
    _owner.pretty_printers.append(_l1_printer)
