"""A job, frozen with all the code and variables that it uses. Each attempt opens a fresh copy."""

import io
import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from mrlab.errors import JobError, MrlabError
from mrlab.machine.threads import sparing_the_machine
from mrlab.shipping import modules, names
from mrlab.shipping.data import dumps, loads, named_in
from mrlab.shipping.modules import Importer, ModuleSource
from mrlab.shipping.packer import opening_with
from mrlab.shipping.surroundings import Surroundings
from mrlab.shipping.uncopyable import packer_of


@dataclass
class Shipment:
    """A job, frozen with its code. `originals` stays behind, and keeps the user's classes alive."""

    code: bytes
    sources: dict[str, ModuleSource]
    originals: dict[names.Name, Any] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return Shipment, (self.code, self.sources)

    @contextmanager
    def opened(self) -> Iterator[Any]:
        """A fresh copy of the job. Inside the block, imports and data go by this copy."""
        with modules.importing(self.sources) as importer:
            job, *_, (members, table) = self._unpickled(importer)
            for module, origin, qualname, thing in members:
                vars(importer.copy(module, origin)).setdefault(qualname, thing)
            with names.meaning(table):
                yield job

    def call_here(self, task: Callable[[Any, Any], Any], inputs: Iterable[Any]) -> list[Any]:
        """`task(job, input)` for each input, in this process but as if on a worker."""
        results = []
        with Surroundings.now().entered(), sparing_the_machine():
            for sent in map(dumps, inputs):
                with self.opened() as job:
                    results.append(dumps(task(job, loads(sent))))
        return list(map(loads, results))

    def _unpickled(self, importer: Importer) -> list[Any]:
        file, parts = io.BytesIO(self.code), []
        unpickler, token = pickle.Unpickler(file), opening_with.set(importer)
        try:
            while file.tell() < len(self.code):
                parts.append(unpickler.load())
        except ModuleNotFoundError as error:
            raise JobError(
                f"The job uses the package {error.name!r}, which a worker does not have. Install "
                "it on every machine. Only your own code is sent along with a job."
            ) from None
        except MrlabError:
            raise
        except Exception as error:
            raise JobError(
                f"An object that the job uses was pickled, but could not be rebuilt on the worker "
                f"({type(error).__name__}: {error}). To find it, try copy.deepcopy(x) on each "
                "one. Then make that object inside the mapper, or in a class's __init__."
            ) from None
        finally:
            opening_with.reset(token)
        return parts


def pack(job: Any, data: Iterable[Any] = ()) -> Shipment:
    """Freeze `job`, and whatever classes and functions of the user's are named in `data`."""
    packer = packer_of(job, named_in(data))
    return Shipment(packer.file.getvalue(), packer.sources, packer.table)
