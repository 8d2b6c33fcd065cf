"""Where a picture is going to be shown."""

import os
import sys

from IPython.core.getipython import get_ipython


def is_jupyters_own() -> bool:
    """Whether this is JupyterLab or Notebook, in which all outputs and widgets share one page."""
    shell = get_ipython()
    if shell is None or "JPY_SESSION_NAME" not in os.environ:
        return False
    return "google.colab" not in sys.modules and "__vsc_ipynb_file__" not in shell.user_ns
