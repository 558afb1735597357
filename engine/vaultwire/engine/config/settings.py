"""The owner's config file, which is read again whenever it changes."""

import re
import threading
import time
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from vaultwire.engine.config import validation
from vaultwire.engine.config.ignore_patterns import find_unmatched_patterns, translate_patterns
from vaultwire.engine.disk.private_files import write_private
from vaultwire.engine.disk.state_files import read_state, save_state
from vaultwire.schemas.config import Config, Policy, TrustRule
from vaultwire.schemas.errors import Refusal

_EMPTY_FILE_GRACE_SECONDS = 0.25
_LAST_GOOD_FILE = "last-good-config.json"
_LONE_CR = re.compile(r"\r(?!\n)")
# The heading of a rule whose keys have been removed: only comments stand between it and the next table or the end.
_EMPTY_TRUST_TABLE = re.compile(r"""(?m)^[ \t]*\[\[[ \t"']*trust[ \t"']*\]\].*\n(?=(?:\s|#.*+)*+(?:\[|\Z))""")


class ConfigSource(msgspec.Struct, frozen=True):
    """The text of a valid config, and what its `ignore` patterns were understood to mean. This struct is stored."""

    text: str = ""
    ignore: dict[str, list[str]] = {}


class LoadedConfig(NamedTuple):
    config: Config
    source: ConfigSource
    error: str | None = None  # Why the last good config is in force instead of the file.

    def list_problems(self, root: Path) -> list[str]:
        unmatched = (
            f"`ignore` has {pattern!r}, which hides nothing. Write the path from the top of the vault, as in "
            "'/Private/Diary/'. A name that starts with `!` is written '/!Name/'."
            for pattern in find_unmatched_patterns(self.source.ignore, root)
        )
        return [*filter(None, [self.error]), *unmatched]


class Settings:
    """Follows the config file. While that is missing or invalid, the last good config stays in force."""

    def __init__(self, path: Path, root: Path, state: Path) -> None:
        self.path, self._root, self._state = path, root, state
        self._lock = threading.Lock()
        self._stamp = self._read_stamp()
        self._loaded = load_config(path, root, state)
        self._save_last_good()

    def current(self) -> Config:
        if self._read_stamp() != self._stamp:
            with self._lock:
                if self._read_stamp() != self._stamp:  # Another thread may have reloaded it meanwhile.
                    self._reload()
        return self._loaded.config

    def list_problems(self) -> list[str]:
        """These may quote the config and so name hidden paths. Show them only to the owner."""
        return self._loaded.list_problems(self._root)

    def update(self, table: str, changes: Mapping[str, object]) -> None:
        """Set keys of one table, such as `policy` or `lint.ignore`. None removes a key."""
        with self._edit() as keys:
            for name in table.split("."):
                keys.setdefault(name, {})
                keys = keys[name]
            for name, value in changes.items():
                if value is None:
                    keys.pop(name, None)
                else:
                    keys[name] = value

    def add_ignore_patterns(self, patterns: list[str]) -> None:
        """They go last, so that no earlier `!` pattern overrides them."""
        with self._edit() as document:
            if "ignore" in document:
                document["ignore"].extend(patterns)
            else:
                document["ignore"] = patterns

    def replace_trust_rules(self, is_replaced: Callable[[TrustRule], bool], new: TrustRule | None = None) -> int:
        """Remove the rules that match, and add `new`. Returns how many were removed."""
        with self._edit() as document:
            tables: Any = document.get("trust") or []
            rules = (TrustRule(table["folder"], table["allow"], table.get("agent")) for table in tables)
            replaced = [index for index, rule in enumerate(rules) if is_replaced(rule)]
            if new and replaced:
                tables[replaced[0]].update(msgspec.to_builtins(new))
            elif new and tables:
                tables.append(msgspec.to_builtins(new))
            elif new:
                document.pop("trust", None)
                document["trust"] = [msgspec.to_builtins(new)]
            for index in reversed(replaced[1:] if new else replaced):
                if tables.is_aot():  # Deleting a `[[trust]]` table would take the comments below it along.
                    for key in list(tables[index]):
                        del tables[index][key]
                else:
                    del tables[index]
        return len(replaced)

    def move_trust_rules(self, follow: Callable[[str], str]) -> bool:
        """Give each rule the folder that `follow` returns for its present one. Returns whether any changed."""
        if all(follow(rule.folder) == rule.folder for rule in self.current().trust):
            return False
        with self._edit() as document:
            for table in document.get("trust") or []:
                table["folder"] = follow(table["folder"])
        return True

    @contextmanager
    def _edit(self) -> Iterator[dict[str, Any]]:
        """Edit the file, keeping the owner's comments and order. A missing file is restored."""
        import tomlkit  # It is slow to import, and rarely needed.

        with self._lock:
            stored = _read_text(self.path)
            text = self._loaded.source.text if stored is None else stored
            _parse_config(text, self.path, self._root, self._loaded.source)  # The owner must fix an invalid file first.
            document = tomlkit.parse(_LONE_CR.sub("\n", text))
            yield document
            text = _EMPTY_TRUST_TABLE.sub("", tomlkit.dumps(document))
            if _read_text(self.path) != stored:
                raise Refusal(f"{self.path} was saved while Vaultwire was changing it. Try again.")
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            write_private(self.path.resolve(), text.encode())
            self._reload()

    def _reload(self) -> None:
        stamp = self._read_stamp()
        self._loaded = _load_or_keep(self.path, self._root, self._loaded)
        self._save_last_good()
        self._stamp = stamp

    def _save_last_good(self) -> None:
        if self._loaded.source != read_state(self._state / _LAST_GOOD_FILE, ConfigSource):
            save_state(self._state / _LAST_GOOD_FILE, self._loaded.source)

    def _read_stamp(self) -> tuple[int, int, int, int] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def load_config(path: Path, root: Path, state: Path | None) -> LoadedConfig:
    """The config that a daemon would start with. This writes nothing. Without `state`, only the file counts.

    An invalid file is refused unless the last good config has limits to keep. Otherwise a typing error in the
    owner's first limits would serve the whole vault.
    """
    source = read_state(state / _LAST_GOOD_FILE, ConfigSource) if state else ConfigSource()
    try:
        last_good = _parse_config(source.text, Path(state or "", _LAST_GOOD_FILE), root, source)
    except Refusal:  # Another version saved it, so only the file itself will do.
        if (text := _read_text(path)) is None:
            raise
        return _parse_config(text, path, root, source)
    if not has_limits(last_good.config) and (text := _read_text(path)) is not None:
        return _parse_config(text, path, root, source)
    return _load_or_keep(path, root, last_good)


def has_limits(config: Config) -> bool:
    return bool(config.ignore) or config.policy != Policy() or not config.agents_read_documents


def _load_or_keep(path: Path, root: Path, last_good: LoadedConfig) -> LoadedConfig:
    try:
        if (text := _read_text(path)) is not None:
            return _parse_config(text, path, root, last_good.source)
        if last_good.config == Config():
            return last_good._replace(error=None)
        error = f"{path} is missing. Restore it, or create an empty file there to return to the defaults."
    except Refusal as refusal:
        error = str(refusal)
    return last_good._replace(error=f"{error} The last good config is still in force.")


def _read_text(path: Path) -> str | None:
    """The file's text, or None if there is no file."""
    try:
        # An editor may empty the file as it saves, and an empty config would lift the owner's limits.
        while not (data := path.read_bytes()) and abs(time.time() - path.stat().st_ctime) < _EMPTY_FILE_GRACE_SECONDS:
            time.sleep(0.005)
        return data.decode("utf-8-sig")
    except FileNotFoundError:
        if path.is_symlink():
            raise Refusal(f"{path} is a link to a file that is missing. Restore that, or remove the link.") from None
        return None
    except UnicodeDecodeError:
        raise Refusal(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}. Make it a file that you can read.") from None


def _parse_config(text: str, path: Path, root: Path, earlier: ConfigSource) -> LoadedConfig:
    try:
        table = tomllib.loads(_LONE_CR.sub("\n", text))
    except (ValueError, RecursionError) as error:
        hint = 'It is TOML: one `key = value` on each line, with text in "straight quotes" and `/` in paths.'
        # The line is shown as a literal, which reveals characters that look like a space.
        position = re.search(r"at line (\d+)", str(error))
        line = " in " + repr(re.split(r"\r\n?|\n", text)[int(position[1]) - 1][:100]) if position else ""
        raise Refusal(f"Fix {path}: {error}{line}. {hint}") from None
    table = validation.lowercase_choices(table, msgspec.inspect.type_info(Config))
    try:
        config = msgspec.convert(table, Config)
    except msgspec.ValidationError as error:
        explanation = validation.explain_errors(table, Config) or f"{error}.".replace("`$.", "`")
        raise Refusal(f"Fix {path}: {explanation}") from None
    translations = translate_patterns(config.ignore, root, earlier.ignore)
    for pattern, readings in translations.items():
        if not readings:
            raise Refusal(f"Fix {path}: `ignore` has {pattern!r}, which is not a .gitignore pattern.")
    ignore = tuple(reading for pattern in config.ignore for reading in translations[pattern])
    return LoadedConfig(msgspec.structs.replace(config, ignore=ignore), ConfigSource(text, translations))
