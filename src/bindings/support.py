import ctypes
import dataclasses
import enum
import importlib
import os
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

Records = NDArray[np.void]
Table = Any
"""A structured array, a mapping of names to columns, or a pandas or Polars frame."""

_DONE, _FULL, _FAULT = range(3)
_FAULT_FIELDS = np.dtype([("kind", "u4"), ("line", "u4"), ("column", "u4"), ("site", "u4"), ("step", "u8")])
_MESSAGE_SIZE = 4096
# An output's first buffer holds at most this many bytes. Pages that are never written cost nothing.
_MAX_FIRST_BUFFER = 1 << 30


@dataclasses.dataclass(frozen=True)
class _Column:
    """A scalar or text in a record. `path` has a name for each field and a number for each index."""

    name: str
    path: tuple[str | int, ...]
    header: str | None = None
    is_optional: bool = False
    members: type[enum.IntEnum] | None = None
    # What a plain number counts, in a time or duration.
    unit: str | None = None

    def within(self, records: Any) -> Any:
        for step in self.path:
            records = records[step] if isinstance(step, str) else records[:, step]
        return records


@dataclasses.dataclass(frozen=True)
class _Stream:
    name: str
    dtype: np.dtype[np.void]
    columns: Sequence[_Column]


def _refuse(name: str, values: Any, is_bad: Any, cause: str) -> None:
    if np.any(is_bad):
        row = int(np.argmax(is_bad))
        raise ValueError(f"`{name}` has {values[row]!r} in row {row}, which {cause}")


def _split_missing(column: Any, nan_is_missing: bool) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The values that a column has, and the rows in which it has none."""
    if hasattr(column, "is_null"):
        return column.drop_nulls().to_numpy(), column.is_null().to_numpy()
    if hasattr(column, "isna"):
        if getattr(column.dtype, "tz", None) is not None:
            column = column.dt.tz_convert(None)
        if isinstance(column.dtype, np.dtype) and column.dtype.kind == "f" and not nan_is_missing:
            return column.to_numpy(), np.zeros(len(column), np.bool_)
        is_missing = column.isna().to_numpy()
        column = (column[~is_missing] if is_missing.any() else column).to_numpy()
        return column, is_missing
    if np.ma.isMaskedArray(column):
        return column.compressed(), np.ma.getmaskarray(column)
    # numpy would round large integers to share a type with floats, and drop the zeros that end a text.
    values = np.array(column, dtype=object) if isinstance(column, list | tuple) else np.asarray(column)
    if values.dtype.names == ("value", "present"):
        return values["value"][values["present"]], ~values["present"]
    if values.dtype.kind == "O":
        is_missing = np.fromiter((value is None for value in values), np.bool_, len(values))
    else:
        is_missing = np.isnat(values) if values.dtype.kind in "mM" else np.zeros(len(values), np.bool_)
    return (values[~is_missing] if is_missing.any() else values), is_missing


def _as_number(name: str, values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    if values.dtype.kind not in "biufO":
        raise TypeError(f"`{name}` holds {values.dtype}, and must hold numbers")
    if values.dtype.kind == "O":
        _refuse(name, values, [not isinstance(x, int | float | np.number | np.bool_) for x in values], "is no number")
    cause = f"{dtype} cannot hold; convert it first if that loss is meant"
    with np.errstate(all="ignore"):
        if dtype.kind in "iu" and values.dtype.kind != "b":
            limits = np.iinfo(dtype)
            _refuse(name, values, ~((values >= limits.min) & (values < limits.max + 1)), cause)
        converted = values.astype(dtype)
        _refuse(name, values, (converted.astype(values.dtype) != values) & ~np.isnan(values.astype(float)), cause)
    return converted


def _as_text(name: str, values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    texts = values.tolist()
    _refuse(name, values, [not isinstance(text, str | bytes) for text in texts], "is no text")
    encoded = [text.encode() if isinstance(text, str) else text for text in texts]
    is_bad = [len(text) > dtype.itemsize or 0 in text for text in encoded]
    _refuse(name, values, is_bad, f"is longer than {dtype.itemsize} bytes, or holds a zero")
    return np.array(encoded, dtype)


def _as_time(name: str, values: NDArray[Any], dtype: np.dtype[Any], unit: str | None) -> NDArray[Any]:
    if values.dtype.kind in "OU" and not any(isinstance(value, int | float) for value in values):
        values = np.array(
            [value.to_numpy() if hasattr(value, "to_numpy") else value for value in values], dtype.kind + "8"
        )
    if values.dtype.kind != dtype.kind:
        if unit is None:
            raise TypeError(f"`{name}` holds {values.dtype}, and must hold {dtype}, as its field has no `in`")
        values = _as_number(name, values, np.dtype(np.int64)).view(f"{dtype.kind}8[{unit}]")
    converted = values.astype(dtype)
    _refuse(
        name, values, converted.astype(values.dtype) != values, "is no whole count of nanoseconds that an i64 holds"
    )
    return converted


def _as_member(name: str, values: NDArray[Any], dtype: np.dtype[Any], members: type[enum.IntEnum]) -> NDArray[Any]:
    if values.dtype.kind in "OU":
        numbers = {label: member.value for member in members for label in (_label(member), member.value)}
        _refuse(name, values, [value not in numbers for value in values], f"is no member of {members.__name__}")
        return np.array([numbers[value] for value in values], dtype)
    return _as_number(name, values, dtype)


def _label(member: enum.IntEnum) -> str:
    """Its name in the source, which Python may reserve."""
    return _RENAMED_MEMBERS.get(member.name, member.name)


def _fill(records: Records, column: _Column, given: Any) -> None:
    target = column.within(records)
    values, is_missing = _split_missing(given, nan_is_missing=column.is_optional)
    if len(is_missing) != len(records) or values.ndim != 1:
        raise ValueError(f"`{column.name}` must be a column of {len(records)} values")
    if column.is_optional:
        target["present"] = ~is_missing
        target = target["value"]
    elif is_missing.any():
        raise ValueError(f"`{column.name}` has no value in row {np.argmax(is_missing)}, and its field is not optional")
    if values.dtype == target.dtype or len(values) == 0:
        pass
    elif column.members:
        values = _as_member(column.name, values, target.dtype, column.members)
    elif target.dtype.kind == "S":
        values = _as_text(column.name, values, target.dtype)
    elif target.dtype.kind in "mM":
        values = _as_time(column.name, values, target.dtype, column.unit)
    else:
        values = _as_number(column.name, values, target.dtype)
    if len(values) > 0:
        target[~is_missing if len(values) < len(records) else ...] = values


def _find(table: Table, column: _Column) -> Any:
    """A column by its header or its path, in any case, or as a part of a field that is given whole."""
    names: Any = (table.dtype.names or ()) if isinstance(table, np.ndarray) else getattr(table, "columns", table)
    spellings = [column.header, column.name, "_".join(map(str, column.path))]
    for fold in (str, str.casefold):
        for spelling in filter(None, spellings):
            found = [name for name in names if fold(str(name)) == fold(spelling)]
            if len(found) > 1:
                raise ValueError(f"both `{found[0]}` and `{found[1]}` could be the column `{column.name}`")
            if found:
                return table[found[0]]
    if column.path[0] in names:
        return column.within({column.path[0]: np.asarray(table[column.path[0]])})
    raise KeyError(f"there is no column `{column.header or column.name}` among {list(names)}")


def _records(stream: _Stream, table: Table) -> Records:
    if table is None:
        return np.empty(0, stream.dtype)
    if isinstance(table, np.ndarray) and table.ndim == 1 and not np.ma.isMaskedArray(table):
        if table.dtype == stream.dtype:
            return np.require(table, stream.dtype, ["C", "A"])
        if table.dtype.names is None and len(stream.columns) == 1:
            table = {stream.columns[0].name: table}
    columns = [_find(table, column) for column in stream.columns]
    records = np.zeros(len(columns[0]), stream.dtype)
    for column, given in zip(stream.columns, columns, strict=True):
        _fill(records, column, given)
    return records


class Outputs(dict[str, Records]):
    """The records of each output, by its name, as structured arrays with the layout that C gives them."""

    def __init__(self, streams: Sequence[_Stream], records: Sequence[Records]) -> None:
        super().__init__((stream.name, array) for stream, array in zip(streams, records, strict=True))
        self._streams = {stream.name: stream for stream in streams}

    def _columns(self, name: str) -> Iterator[tuple[_Column, NDArray[Any], NDArray[np.bool_] | None]]:
        for column in self._streams[name].columns:
            values = column.within(self[name])
            is_missing = ~values["present"] if column.is_optional else None
            values = values["value"] if column.is_optional else values
            yield column, np.char.decode(values, "utf-8") if values.dtype.kind == "S" else values, is_missing

    def to_pandas(self, name: str) -> Any:
        """An output as a pandas frame, with strings, categories, times in UTC and missing values."""
        pandas = importlib.import_module("pandas")
        frame = pandas.DataFrame()
        for column, values, is_missing in self._columns(name):
            series = pandas.Series(pandas.array(values) if is_missing is not None else values)
            if column.members:
                labels = {member.value: _label(member) for member in column.members}
                series = series.map(labels).astype(pandas.CategoricalDtype(list(labels.values())))
            elif values.dtype.kind == "M":
                series = series.dt.tz_localize("UTC")
            frame[column.header or column.name] = series if is_missing is None else series.mask(is_missing)
        return frame

    def to_polars(self, name: str) -> Any:
        """An output as a Polars frame, with strings, enums, times in UTC and nulls."""
        polars = importlib.import_module("polars")
        frame = []
        for column, values, is_missing in self._columns(name):
            series = polars.Series(column.header or column.name, np.ascontiguousarray(values))
            if is_missing is not None:
                series = series.set(polars.Series(is_missing), None)
            if column.members:
                labels = {member.value: _label(member) for member in column.members}
                series = series.replace_strict(labels, return_dtype=polars.Enum(list(labels.values())))
            frame.append(series.dt.replace_time_zone("UTC") if values.dtype.kind == "M" else series)
        return polars.DataFrame(frame)


class Fault(Exception):
    """A step has faulted. `outputs` holds the records of the steps that this call completed before it."""

    def __init__(self, message: str, kind: str, line: int, column: int, step: int, outputs: Outputs) -> None:
        super().__init__(message)
        self.kind = kind
        self.line = line
        self.column = column
        self.step = step
        self.outputs = outputs


class _Core:
    """One instance of a core. Calls release the GIL, so several instances can run on several threads."""

    _symbol: ClassVar[str]
    _state_type: ClassVar[np.dtype[np.void]]
    _params: ClassVar[Sequence[_Column]]
    _inputs: ClassVar[Sequence[_Stream]]
    _outputs: ClassVar[Sequence[_Stream]]
    # For each output, the room that always lets a step run.
    _rooms: ClassVar[Sequence[int]]
    _is_merge: ClassVar[bool]
    _saved_size: ClassVar[int]

    def __init__(self) -> None:
        self._state: Records = np.zeros(self._state_type.itemsize // 8, np.uint64).view(self._state_type)
        self._waiting = [_records(stream, None) for stream in self._inputs]
        self._lock = threading.Lock()
        self._call("init", self._state)

    @property
    def state(self) -> Records:
        """A copy of `step_counter`, `params` and each actor's fields, as in `core.state["ledger"]["total"]`."""
        with self._lock:
            return self._state.copy().reshape(())

    def finish(self) -> Outputs:
        """Ends the inputs, and runs `finally`."""
        return self._run([None] * len(self._inputs), has_ended=True, entries=("run", "finish"))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the state to a file, whole or not at all. Params are no part of it."""
        with self._lock:
            if self._fault()["kind"] != 0 or any(map(len, self._waiting)):
                raise ValueError("a state cannot be saved after a fault, or while records wait")
            contents = ctypes.create_string_buffer(self._saved_size)
            _LIBRARY.l1_save_state(self._table(), _address(self._state), contents)
        target = Path(path).resolve()
        with tempfile.TemporaryDirectory(dir=target.parent) as folder, Path(folder, "state").open("wb") as file:
            file.write(contents.raw)
            file.flush()
            os.fsync(file.fileno())
            Path(file.name).replace(target)

    def load(self, path: str | os.PathLike[str]) -> None:
        """Goes on from a saved state, with the present params. One that is refused changes nothing."""
        contents, why = Path(path).read_bytes(), ctypes.create_string_buffer(_MESSAGE_SIZE)
        with self._lock:
            state = np.zeros(self._state_type.itemsize // 8, np.uint64).view(self._state_type)
            self._call("init", state)
            size, room = ctypes.c_size_t(len(contents)), ctypes.c_size_t(len(why))
            if not _LIBRARY.l1_load_state(self._table(), _address(state), contents, size, why, room) & 0xFF:
                raise ValueError(f"cannot load {os.fspath(path)}: {why.value.decode(errors='replace')}")
            if self._params:
                state["params"] = self._state["params"]
            self._state, self._waiting = state, [_records(stream, None) for stream in self._inputs]

    def _set(self, params: Mapping[str, Any]) -> None:
        with self._lock:
            changed = self._state["params"].copy() if self._params else self._state
            for column in self._params:
                value = params[str(column.path[0])]
                if value is ...:
                    continue
                for step in column.path[1:]:
                    value = getattr(value, step) if isinstance(step, str) and hasattr(value, "_fields") else value[step]
                # A Python float stands for a literal, which may be rounded.
                is_rounded = column.within(changed).dtype == np.float32 and isinstance(value, float)
                _fill(changed, column, np.array([value], np.float32) if is_rounded else [value])
            if self._params:
                self._state["params"] = changed

    def _table(self) -> Any:
        return ctypes.byref(ctypes.c_uint8.in_dll(_LIBRARY, f"{self._symbol}_schema"))

    def _fault(self) -> Any:
        return self._state.view(np.uint8)[: _FAULT_FIELDS.itemsize].view(_FAULT_FIELDS)[0]

    def _call(self, entry: str, *arrays: NDArray[Any]) -> int:
        return int(_LIBRARY[f"{self._symbol}_{entry}_layout_{_LAYOUT}"](*map(_address, arrays)))

    def _run(self, tables: Sequence[Table], has_ended: bool, entries: Sequence[str] = ("run",)) -> Outputs:
        inputs = [_records(stream, table) for stream, table in zip(self._inputs, tables, strict=True)]
        with self._lock:
            inputs = [
                np.concatenate([old, new], dtype=new.dtype) if len(old) else new
                for old, new in zip(self._waiting, inputs)
            ]
            if entries[-1] == "finish" and self._inputs and not any(map(len, inputs)):
                entries = entries[1:]
            width = 3 if self._is_merge else 2
            cursors = [[array.ctypes.data, array.ctypes.data + array.nbytes, has_ended][:width] for array in inputs]
            io = np.array([word for cursor in cursors for word in cursor] + [0, 0] * len(self._outputs), np.uintp)
            status, outputs = self._collect(entries, io, sum(map(len, inputs)))
            used = [(int(io[width * i]) - array.ctypes.data) // array.itemsize for i, array in enumerate(inputs)]
            self._waiting = [
                array[len(array) if status == _FAULT else count :].copy() for array, count in zip(inputs, used)
            ]
            if status == _FAULT:
                raise self._describe_fault(outputs)
            return outputs

    def _collect(self, entries: Sequence[str], io: NDArray[np.uintp], steps: int) -> tuple[int, Outputs]:
        """Calls each entry until it is done, with buffers that grow as they fill."""
        cursors = io[len(io) - 2 * len(self._outputs) :].reshape(-1, 2)
        buffers = [
            np.empty(min(steps * room, _MAX_FIRST_BUFFER // stream.dtype.itemsize) + room, stream.dtype)
            for stream, room in zip(self._outputs, self._rooms, strict=True)
        ]
        counts, status = [0] * len(buffers), _DONE
        for entry in entries:
            while status != _FAULT:
                for i, buffer in enumerate(buffers):
                    if len(buffer) - counts[i] < self._rooms[i]:
                        buffer.resize(2 * len(buffer) + self._rooms[i], refcheck=False)
                    cursors[i] = buffer.ctypes.data + counts[i] * buffer.itemsize, buffer.ctypes.data + buffer.nbytes
                status = self._call(entry, self._state, io)
                counts = [
                    (int(at) - buffer.ctypes.data) // buffer.itemsize for (at, _), buffer in zip(cursors, buffers)
                ]
                if status != _FULL:
                    break
        for buffer, count in zip(buffers, counts, strict=True):
            buffer.resize(count, refcheck=False)
        return status, Outputs(self._outputs, buffers)

    def _describe_fault(self, outputs: Outputs) -> Fault:
        text, fault = ctypes.create_string_buffer(_MESSAGE_SIZE), self._fault()
        sites = ctypes.byref(ctypes.c_uint8.in_dll(_LIBRARY, _FAULT_SITES))
        _LIBRARY.l1_describe_fault(sites, _address(self._state), text, ctypes.c_size_t(len(text)))
        kind, line, column, step = (int(fault[name]) for name in ("kind", "line", "column", "step"))
        error = Fault(text.value.decode(errors="replace"), _FAULT_KINDS[kind], line, column, step, outputs)
        if _IS_RECOVERABLE:
            self._call("recover", self._state)
        return error


def _address(array: NDArray[Any]) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


# The compiler replaces what follows with the program's own.
_LIBRARY = ctypes.CDLL(None)
_LAYOUT = ""
_FAULT_SITES = ""
_FAULT_KINDS: Sequence[str] = ()
_IS_RECOVERABLE = False
_RENAMED_MEMBERS: Mapping[str, str] = {}
