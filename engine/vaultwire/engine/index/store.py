"""The search index: its snapshots, and how text becomes a tantivy document."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple, cast

import tantivy
from tantivy import Query

from vaultwire.engine import paths
from vaultwire.engine.cow_map import CowMap
from vaultwire.engine.index import labels, visible_text
from vaultwire.engine.index.compounds import CompoundList
from vaultwire.engine.index.ranking_signals import RankingSignals
from vaultwire.engine.index.replica import Replica
from vaultwire.engine.index.schema import SCHEMA, WORD_FIELDS
from vaultwire.engine.text import identifiers, languages, words
from vaultwire.schemas.notes import Note

# tantivy multiplies a score by log2(2 + weight), which cannot be under one. So weights are scaled up, and scores down.
_WEIGHT_SCALE = 2
_MAX_PENDING_CHARS = 1_000_000


class IndexEntry(NamedTuple):
    note: Note
    text: str
    signals: RankingSignals
    labels: Sequence[str] = ()


def build_path_query(note_paths: Iterable[str]) -> Query:
    return Query.term_set_query(SCHEMA, "path", list(note_paths))


@dataclass(frozen=True)
class IndexSnapshot:
    """The index as one commit left it. Later writes do not change it."""

    _searcher: tantivy.Searcher
    _paths: list[str]  # By document number. Later commits change only entries that this one does not use.
    signals: CowMap[RankingSignals]  # Includes hidden notes, so look up only paths that a search returned.
    languages: tuple[str, ...]  # The languages that notes are stemmed in. The first is the default.
    changed_paths: tuple[str, ...]  # The paths that this commit added or removed.
    _boilerplate: dict[str, frozenset[str]]  # By folder.
    compounds: dict[str, str]  # See `CompoundList`. Includes the words of hidden notes.
    folders: tuple[str, ...] = ()  # If there are any, no search sees outside them.
    excluded: Query | None = None  # No search sees the notes that match it.

    @property
    def is_restricted(self) -> bool:
        return bool(self.folders) or self.excluded is not None

    def get_boilerplate(self, path: str) -> frozenset[str]:
        """The lines that many notes in the folder of `path` share."""
        return self._boilerplate.get(paths.parent(path), frozenset())

    def search(self, query: Query, limit: int, offset: int = 0) -> list[str]:
        return list(self.search_with_scores(query, limit, offset))

    def search_with_scores(self, query: Query, limit: int, offset: int = 0) -> dict[str, float]:
        """The best paths first, with their scores times their weights."""
        result = self._searcher.search(
            self._limit_to_visible(query), limit, count=False, offset=offset, weight_by_field="weight"
        )
        return {path: score / _WEIGHT_SCALE for path, score in self._resolve_hits(result)}

    def search_newest(self, query: Query, limit: int, offset: int = 0) -> list[str]:
        result = self._searcher.search(
            self._limit_to_visible(query), limit, count=False, offset=offset, order_by_field="date"
        )
        return [path for path, _ in self._resolve_hits(result)]

    def count(self, query: Query) -> int:
        return self._searcher.search(self._limit_to_visible(query), 1).count  # type: ignore[attr-defined,no-any-return]

    def count_notes_with(self, term: str, field: str = "body") -> int:
        """Only notes that the caller may see count. Without restrictions, so do removed ones until a merge."""
        count = self._searcher.doc_freq(field, term)
        if not (count and self.is_restricted):
            return count
        if (field, term) not in self._visible_counts:
            self._visible_counts[field, term] = self.count(Query.term_query(SCHEMA, field, term, index_option="basic"))
        return self._visible_counts[field, term]

    def keep_known(self, terms: set[str]) -> set[str]:
        """The terms that some note has."""
        in_index = self._searcher.doc_freq  # It rules out most of the hundreds of spellings that a correction tries.
        found = ((term, field) for field in WORD_FIELDS for term in terms if in_index(field, term))
        return {term for term, field in found if self.count_notes_with(term, field)}

    def compute_idf(self, note_count: int) -> float:
        """BM25's inverse document frequency for a word that this many notes contain."""
        return _compute_idf(note_count, self._visible_total)

    def compute_rarity_correction(self, field: str, terms: Sequence[str]) -> float:
        """tantivy scores terms by their rarity in all notes. This boost makes that their rarity in the visible ones.

        Without it, the order of an agent's hits would tell it which words the hidden notes contain.
        """
        if not self.is_restricted:
            return 1.0
        visible = sum(self.compute_idf(self.count_notes_with(term, field)) for term in terms)
        total = self._searcher.doc_freq("labels", labels.ANY)  # Unlike `num_docs`, tantivy's total has removed notes.
        return visible / sum(_compute_idf(self._searcher.doc_freq(field, term), total) for term in terms)

    @cached_property
    def _visible_counts(self) -> dict[tuple[str, str], int]:
        return {}

    @cached_property
    def _visible_total(self) -> int:
        return self.count(Query.all_query()) if self.is_restricted else self._searcher.num_docs

    def complete_prefix(self, prefix: str, limit: int) -> list[str]:
        seen = self._limit_to_visible(Query.all_query()) if self.is_restricted else None
        result = (self._searcher.terms_with_prefix(field, prefix, seen, limit) for field in WORD_FIELDS)
        return list({term: None for terms in result for term, notes in terms if notes})

    def _limit_to_visible(self, query: Query) -> Query:
        required = [map(labels.folder_label, self.folders)] if self.folders else []
        return labels.restrict_query(query, required, [] if self.excluded is None else [self.excluded])

    def _resolve_hits(self, result: tantivy.SearchResult) -> list[tuple[str, float]]:
        hits = result.hits
        numbers = cast(list[int], self._searcher.fast_field_values("number", [address for _, address in hits]))
        return [(self._paths[number], hit[0]) for number, hit in zip(numbers, hits, strict=True)]


class IndexStore:
    """Writes the index, from one thread. Discard it after an error, since a failed commit loses later additions."""

    def __init__(self, language: str, folder: Path | None = None) -> None:
        """`folder` is where the replica for a checkpoint goes, if there is to be one."""
        self._detects_language = language == "auto"
        self._language = "english" if self._detects_language else language
        self._serving = Replica(self._language, None)
        self.standby = Replica(self._language, folder) if folder else None
        self._paths: list[str] = []
        self._numbers: dict[str, int] = {}
        self._free_numbers: list[int] = []
        self._signals: CowMap[RankingSignals] = CowMap()
        self._changed: dict[str, RankingSignals | None] = {}
        self._note_languages: dict[str, str] = {}  # The language of each note that is not in the default one.
        self._language_counts: Counter[str] = Counter()
        self._boilerplate, self._compounds = visible_text.BoilerplateFinder(), CompoundList()
        self._pending: dict[str, IndexEntry] = {}
        self._pending_chars = 0

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name not in ("_serving", "standby")}

    def resume(self, folder: Path) -> None:
        """Serve from the replica that a checkpoint held, until `update_standby` has filled one in memory."""
        self._serving, self.standby = Replica(self._language, folder), Replica(self._language, None)
        self.standby.missing = dict.fromkeys(self._signals, False)

    def update_standby(self, count: int, build_entry: Callable[[str], IndexEntry]) -> None:
        """Index up to `count` of the paths that the standby is missing. Call this only between commits."""
        standby = self.standby
        assert standby
        for _ in range(min(count, len(standby.missing))):
            path, has_older_version = standby.missing.popitem()
            if has_older_version:
                standby.writer.delete_documents_by_term("path", path)
            if signals := self._signals.get(path):
                entry = build_entry(path)._replace(signals=signals)
                standby.writer.add_document(self._build_document(entry, *visible_text.split_markup(entry.text))[0])
        if not standby.missing:
            standby.missing.clear()  # An emptied dict keeps its table otherwise.
            standby.commit()
            if not standby.folder:
                # The replica on disk is opened anew, which unmaps the parts of its files that searches have read.
                self._serving.close()
                self._serving, self.standby = standby, Replica(self._language, self._serving.folder)

    def count_unsaved(self) -> int:
        """The number of paths that the replica on disk is missing."""
        return len(self.standby.missing) if self.standby and self.standby.folder else 0

    def close(self) -> None:
        """Finish all writes to the replica on disk."""
        (self.standby if self.standby and self.standby.folder else self._serving).close()

    def add(self, entry: IndexEntry) -> None:
        """Notes are indexed in batches, so that the first ones made from a template also have its lines set aside."""
        self._pending[entry.note.path] = entry
        self._pending_chars += len(entry.text)
        if len(self._pending) >= visible_text.SAMPLE_NOTES or self._pending_chars > _MAX_PENDING_CHARS:
            self._index_pending()

    def _index_pending(self) -> None:
        pending, self._pending, self._pending_chars = self._pending, {}, 0
        parts = {path: visible_text.split_markup(entry.text) for path, entry in pending.items()}
        self._boilerplate.learn({path: parts[path][0] for path in parts if not _may_be_hidden(pending[path].note)})
        for path, entry in pending.items():
            if path not in self._numbers:
                self._assign_number(path)
            self._changed[path] = entry.signals
            document, language, texts = self._build_document(entry, *parts[path])
            self._serving.writer.add_document(document)
            self._compounds.add(language, chain.from_iterable(texts.values()))
            if language != self._language:
                self._note_languages[path] = language
                self._language_counts[language] += 1

    def _build_document(
        self, entry: IndexEntry, text: str, comments: str, urls: str
    ) -> tuple[tantivy.Document, str, dict[str, list[str]]]:
        """Return the document, its language and its text fields. The last three arguments are from `split_markup`."""
        note, signals = entry.note, entry.signals
        shared = self._boilerplate.lines.get(paths.parent(entry.note.path), frozenset())
        body, boilerplate = visible_text.split_boilerplate(text, shared)
        aside = boilerplate + comments
        names = dict.fromkeys((paths.stem(note.path), note.title, *note.aliases))
        texts = {
            "names": [*map(words.prepare_text, names), identifiers.identifier_words(" ".join(names))],
            "headings": [words.prepare_text("\n".join([heading.text for heading in note.headings]))],
            "tags": [words.prepare_text(" ".join(note.tags))],
            "body": [words.prepare_text(body), identifiers.identifier_words(body)],
        }
        if aside or urls:
            texts["aside"] = [words.prepare_text(aside), identifiers.identifier_words(aside), urls]
        fields = {
            "path": note.path,
            "exact": [paths.fold_title(name) for name in names],
            "labels": [labels.ANY, *entry.labels, *labels.note_labels(note)],
            "number": self._numbers[note.path],
            "weight": 2 ** (_WEIGHT_SCALE * signals.weight) - 2,
            "date": signals.date,
            "began": signals.start_date,
        }
        prose = entry.text[note.body_start :] if entry.text.startswith("---") else entry.text
        language = languages.detect_language(prose) if self._detects_language else self._language
        if language == self._language:
            document = tantivy.Document.from_dict(fields | texts, SCHEMA)
        else:
            document = tantivy.Document.from_dict(fields, SCHEMA)
            document.add_text("labels", labels.language_label(language))
            for field, values in texts.items():
                for value in values:
                    document.add_pre_tokenized_text(field, words.get_analyzer(language).pre_tokenize(value))
        return document, language, texts

    def remove(self, path: str) -> None:
        self._changed[path] = None
        self._pending.pop(path, None)
        if language := self._note_languages.pop(path, None):
            self._language_counts[language] -= 1
        self._serving.writer.delete_documents_by_term("path", path)

    def commit(self) -> IndexSnapshot:
        self._index_pending()
        self._serving.commit()
        searcher = self._serving.open_searcher()
        changed, self._changed = self._changed, {}
        if self.standby:
            for path in changed:
                self.standby.missing.setdefault(path, path in self._signals)
        self._signals = self._signals.with_changes(changed)
        if len(self._numbers) > len(self._signals) * 5 // 4:
            self._free_removed_numbers()
        in_use = (self._language, *sorted(+self._language_counts))
        vocabulary = self._boilerplate.lines, self._compounds.commit()
        return IndexSnapshot(searcher, self._paths, self._signals, in_use, tuple(changed), *vocabulary)

    def _assign_number(self, path: str) -> None:
        if not self._free_numbers:
            self._free_numbers.append(len(self._paths))
            self._paths.append("")
        self._numbers[path] = number = self._free_numbers.pop()
        self._paths[number] = path

    def _free_removed_numbers(self) -> None:
        """Free the numbers of removed notes in a copy of the list, since earlier snapshots still use them."""
        self._paths = self._paths.copy()
        for path in [path for path in self._numbers if path not in self._signals]:
            self._free_numbers.append(number := self._numbers.pop(path))
            self._paths[number] = ""


def _compute_idf(note_count: int, total: int) -> float:
    return math.log(1 + (max(0, total - note_count) + 0.5) / (note_count + 0.5))


def _may_be_hidden(note: Note) -> bool:
    """Which notes are hidden is decided only after indexing, so this errs towards yes."""
    return bool(note.problems) or b"vaultwire" in note.data[: note.body_start].lower()
