"""How a user's code and data get to a task, and how results get back. There is one rule:

    Code goes out once, as a copy. Data only names the code that it needs.

`pack` copies all that a job uses, as it is at that moment. Each attempt opens a copy of its own, so
nothing leaks from one to the next. Pairs are pickled with `dumps`, which writes only the *name* of
a user's class. In an attempt that name means the attempt's copy, and back in the notebook it means
the class itself. So no code ever comes back, and nothing that comes back can change the notebook.

    modules         which modules are the user's own, and how an attempt imports them
    names           the name of each class and function, and what it means here
    data            pickling pairs
    copying         a value as it was when it was emitted
    shipment        a packed job, and opening it
      packer          ... how each function, class and module is copied
      uncopyable      ... and what happens to a lock or a connection
    surroundings    the environment variables, working folder and import path of that moment
    fingerprint     whether two jobs are the same, for checkpoints
"""

from mrlab.shipping.data import dumps as dumps
from mrlab.shipping.data import loads as loads
from mrlab.shipping.shipment import Shipment as Shipment
from mrlab.shipping.shipment import pack as pack
from mrlab.shipping.surroundings import Surroundings as Surroundings
