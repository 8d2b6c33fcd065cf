collect_ignore_glob = ["v[0-9]*"]  # their notebooks are data, and not for nbval to run
