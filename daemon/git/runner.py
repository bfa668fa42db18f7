"""Runs git so that neither the user's config nor a hook's environment changes what it says,
and so that it never fetches, takes a lock or starts another program."""

import contextlib
import fcntl
import functools
import os
import subprocess
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.limits import MB

_TIMEOUT_S = 120
_OPTIONS = ("--no-pager", "--no-replace-objects")
_SETTINGS = {
    "color.ui": "false",
    # Before git 2.36, `false` would be the name of a program to run.
    "core.fsmonitor": "",
    "core.untrackedCache": "keep",
    # Before git 2.42 this setting outranks --no-replace-objects.
    "core.useReplaceRefs": "false",
    # Else a tag that is called HEAD leaves `rev-parse` without a name for the branch.
    "core.warnAmbiguousRefs": "false",
    "diff.algorithm": "myers",
    "diff.indentHeuristic": "true",
    "i18n.logOutputEncoding": "UTF-8",
    "log.showSignature": "false",
    "mailmap.file": os.devnull,
    "mailmap.blob": "",
    "protocol.allow": "never",
}
_PINNED = [word for key, value in _SETTINGS.items() for word in ("-c", f"{key}={value}")]
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_FLUSH": "0",
    "GIT_GRAFT_FILE": f"{os.devnull}/none",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
}
_KEPT_VARIABLES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
_READ_FILES = {"status", "blame"}
"""These pass a file on disk through the filter that the repository's attributes name."""
_TAKE_REVISIONS = {"diff-index", "diff-tree", "log", "rev-list"}
"""Without a `--`, these refuse a revision if a file has the same name."""


class GitFailed(LoregraphError):
    def __init__(self, command: str, folder: Path, complaint: bytes) -> None:
        cause = " ".join(complaint.decode(errors="replace").split())[:500] or "no reason given"
        super().__init__("git", f"`git {command}` failed in {folder}: {cause}")


def forget_git_environment() -> None:
    """Drop `GIT_DIR` and its kin from this process; GitPython passes on all that is there."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        if name not in _KEPT_VARIABLES:
            del os.environ[name]
    # A missing git is reported when it is first run, and not by an import.
    os.environ["GIT_PYTHON_REFRESH"] = "quiet"


def decode_name(raw: bytes) -> str:
    """A path or ref name. Bytes that are not UTF-8 stay told apart, as `\\xe9`."""
    return raw.decode(errors="backslashreplace")


def split_stream(chunks: Iterable[bytes], end: bytes) -> Iterator[bytes]:
    """The pieces that `end` closes, wherever the chunks were cut."""
    rest = b""
    for chunk in chunks:
        *whole, rest = (rest + chunk).split(end)
        yield from whole


class Git:
    """A `command` is split at its spaces, so it is only ever our own words, such as `log -1 -z`.

    Each of the `arguments` is passed as it is: paths, revisions, and all that a user has typed.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @functools.cached_property
    def filters(self) -> set[str]:
        """The names of those that the user has set up, such as `lfs`. None of them is run."""
        keys = self.entries("config -z --name-only --get-regexp", r"^filter\.", fine=(0, 1))
        return {os.fsdecode(key).partition(".")[2].rpartition(".")[0] for key in keys}

    @functools.cached_property
    def empty_tree(self) -> str:
        """What there was before the first commit. Its id depends on the repository's hash."""
        return self.text("hash-object -t tree --stdin")

    def run(
        self, command: str, *arguments: str, stdin: bytes = b"", fine: tuple[int, ...] = (0,)
    ) -> bytes:
        words = (*command.split(), *arguments)
        with self._process(words) as process:
            try:
                output, complaint = process.communicate(stdin, _TIMEOUT_S)
            except subprocess.TimeoutExpired as error:
                raise GitFailed(_command_in(words), self._folder, b"it did not finish") from error
        if process.returncode not in fine:
            raise GitFailed(_command_in(words), self._folder, complaint)
        return output

    def entries(
        self, command: str, *arguments: str, stdin: bytes = b"", fine: tuple[int, ...] = (0,)
    ) -> list[bytes]:
        """The output of a command that has `-z`."""
        return self.run(command, *arguments, stdin=stdin, fine=fine).split(b"\0")[:-1]

    def text(self, command: str, *arguments: str, fine: tuple[int, ...] = (0,)) -> str:
        """An output of ids or of refs' names, without its last line end."""
        return decode_name(self.run(command, *arguments, fine=fine)).removesuffix("\n")

    def stream(self, command: str, *arguments: str, stdin: bytes = b"") -> Iterator[bytes]:
        """The output in chunks, while git goes on producing it."""
        words = (*command.split(), *arguments)
        with self._process(words) as process:
            assert process.stdin and process.stdout and process.stderr
            _widen(process.stdout)
            complaints: list[bytes] = []
            helper = threading.Thread(
                target=_feed_then_drain,
                args=(process.stdin, stdin, process.stderr, complaints),
                daemon=True,
            )
            helper.start()
            try:
                while chunk := os.read(process.stdout.fileno(), MB):
                    yield chunk
                process.wait()
            finally:
                process.kill()
                helper.join()
        if process.returncode:
            raise GitFailed(_command_in(words), self._folder, b"".join(complaints))

    @contextlib.contextmanager
    def _process(self, arguments: tuple[str, ...]) -> Iterator["subprocess.Popen[bytes]"]:
        # Imported here because it takes longer to load than a restart does.
        import git

        # Should the checkout vanish, git must not find a repository around it.
        environment = {**_ENVIRONMENT, "GIT_CEILING_DIRECTORIES": str(self._folder.parent)}
        if (command := _command_in(arguments)) in _READ_FILES:
            environment |= _switching_off(self.filters)
        if command in _TAKE_REVISIONS and "--" not in arguments:
            arguments += ("--",)
        runner: Any = git.Git("/")
        try:
            handle = runner.execute(
                ["git", "-C", str(self._folder), *_OPTIONS, *_PINNED, *arguments],
                istream=subprocess.PIPE,
                as_process=True,
                env=environment,
            )
        except git.GitCommandNotFound as error:
            raise LoregraphError(
                "git", "git was not found on PATH. Install it, then run `loregraph daemon stop`."
            ) from error
        with handle.proc as process:
            try:
                yield process
            finally:
                process.kill()


def _command_in(arguments: tuple[str, ...]) -> str:
    return _command_in(arguments[2:]) if arguments[0] == "-c" else arguments[0]


def _switching_off(filters: set[str]) -> dict[str, str]:
    """As variables, because `-c` would cut a name at an equals sign."""
    keys = [f"filter.{name}.{key}" for name in filters for key in ("clean", "process", "required")]
    variables = {"GIT_CONFIG_COUNT": str(len(keys))}
    for number, key in enumerate(keys):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": ""}
    return variables


def _widen(pipe: IO[bytes]) -> None:
    """Let git run ahead while a batch is being stored."""
    with contextlib.suppress(AttributeError, OSError):
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, MB)


def _feed_then_drain(sink: IO[bytes], content: bytes, source: IO[bytes], into: list[bytes]) -> None:
    def feed() -> None:
        with contextlib.suppress(OSError), sink:
            sink.write(content)

    feeder = threading.Thread(target=feed, daemon=True)
    feeder.start()
    into.append(source.read()[-4096:])
    feeder.join()
