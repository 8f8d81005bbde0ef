"""Each open request and each call in flight takes a file. Shells and systemd allow only 1,024."""

import resource

WANTED = 10_000


def allow_open_files() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < WANTED:
        resource.setrlimit(resource.RLIMIT_NOFILE, (WANTED if hard < 0 else min(WANTED, hard), hard))
