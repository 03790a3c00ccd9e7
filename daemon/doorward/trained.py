"""The files that hold the arrays this project trains."""

from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from doorward.errors import DoorwardError

FORMAT = 1


class Trained:
    """A dataclass of arrays, kept as one .npz file with floats at half precision.

    A field that has a default is not kept.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    stored_as: ClassVar[type[np.floating[Any]]] = np.float16

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with np.load(path) as file:
                if file["format"] != FORMAT:
                    raise ValueError(f"it has format {file['format']}, not {FORMAT}")
                return cls(**{name: _floats_as(np.float32, file[name]) for name in cls._kept()})
        except Exception as error:  # Damage surfaces from zip, zlib and NumPy's parser alike.
            message = f"The model file {path} cannot be read ({error}): install doorward again."
            raise DoorwardError(message) from error

    def save(self, path: Path) -> None:
        arrays = {name: _floats_as(self.stored_as, getattr(self, name)) for name in self._kept()}
        np.savez_compressed(path, format=FORMAT, **arrays)

    @classmethod
    def _kept(cls) -> list[str]:
        return [field.name for field in fields(cls) if field.default is MISSING]


def _floats_as(dtype: type[np.floating[Any]], values: Any) -> Any:
    array = np.asarray(values)
    return array.astype(dtype, order="C") if array.dtype.kind == "f" else array
