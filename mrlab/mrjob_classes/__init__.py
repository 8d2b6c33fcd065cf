"""Jobs written for the mrjob library, as chains of ordinary Jobs. mrjob's own code reads them.

    translation     from a class and its data to Jobs and their input
    outline         what the class asks for: its steps, options and side files
      refusals      ... and what of that mrlab cannot do
      side_files    ... and the files that each task finds in its folder
    roles           the mapper, combiner and reducer of each Job
    instance        the user's class as one task has it
    protocols       pairs to lines and back, and how keys cross the shuffle
    reading         the input, as lines or as whole files
    writing         the output, as mrjob writes it

mrjob is an optional package. Only `translation` loads it, and by then the user has imported it.
"""

import sys
from typing import TYPE_CHECKING, Any

from mrlab.contract import class_of
from mrlab.job import Job
from mrlab.lazy import loader

if TYPE_CHECKING:
    from mrlab.mrjob_classes.translation import from_command_line as from_command_line
    from mrlab.mrjob_classes.translation import options_shared as options_shared
    from mrlab.mrjob_classes.translation import translate as translate

__getattr__ = loader(
    __name__, dict.fromkeys(["translate", "from_command_line", "options_shared"], "translation")
)


def is_step(job: Job) -> bool:
    """Whether this Job was made from a step of an mrjob class."""
    return hasattr(class_of(job.mapper), "is_mrjobs")


def is_mrjob(thing: Any) -> bool:
    """Whether this is a subclass of MRJob, or an instance of one."""
    library = sys.modules.get("mrjob.job")
    cls = thing if isinstance(thing, type) else type(thing)
    return library is not None and issubclass(cls, library.MRJob)
