"""Works round what Wine 8 lacks. `run` copies this file into the Windows Python."""

import sys

if sys.platform == "win32":
    import _winapi

    del _winapi.CopyFile2  # shutil then copies files by itself
    sys.modules["_wmi"] = None  # platform then asks for the version in the older way
