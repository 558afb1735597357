"""Finds code blocks that a plugin which we do not know may run. `scripts.py` has those of the plugins that we know."""

from collections import Counter

from vaultwire.engine.markdown.note import parse_note
from vaultwire.engine.markdown.scanner import scan_note

# Obsidian only highlights these, or draws them without running the block's text as code.
_INERT_LANGUAGES = frozenset(
    """abap ada agda apache applescript arduino asciidoc asm astro awk base bash bat batch bib bibtex c c# c++ cc cfg
    clj clojure cmake cmd cobol coffeescript conf config console cpp cron crontab crystal cs csharp css csv cuda cypher
    d dart dataview dax diff django docker dockerfile dot dotenv elisp elixir elm emacs-lisp env erb erlang ex f# fish
    fortran fsharp gdscript gherkin git gitignore glsl go golang gql gradle graphql graphviz groovy h handlebars haskell
    hcl hlsl hs html http ini java javascript jinja jinja2 jq js json json5 jsonc jsonl jsx julia kotlin kt latex lean
    less liquid lisp log lua make makefile markdown math matlab md mdx mermaid mysql nasm nginx nim nix none objc
    objective-c objectivec ocaml org output pascal patch perl php plain plaintext plantuml plsql postgresql powershell
    prisma prolog properties proto protobuf ps1 psql pwsh py pycon python python3 query r racket rb regex rs rst ruby
    rust sass scala scheme scss sed sh shell shell-session smalltalk solidity sparql sql sqlite svelte svg swift systemd
    tasks tcl terminal terraform tex text tf toml tree ts tsv tsx twig txt typescript typst vb vba verilog vhdl vim vue
    wasm xml yaml yml zig zsh""".split()  # noqa: SIM905
)


def adds_plugin_block(before: bytes, after: bytes) -> bool:
    """Whether a change adds or alters a code block whose language is not known to be inert."""
    blocks = _count_plugin_blocks(after)
    return bool(blocks and blocks - _count_plugin_blocks(before))


def _count_plugin_blocks(data: bytes) -> Counter[tuple[str, str]]:
    if not _has_fence(data):  # Most notes have none, and are not parsed.
        return Counter()
    blocks = scan_note(parse_note("note.md", data)).blocks.code
    return Counter((block.language, block.text) for block in blocks if not _is_inert(block.language, block.text))


def _is_inert(language: str, text: str) -> bool:
    name = language.lower().partition("{")[0]  # Options may follow, as in `js{1,3}`.
    if name.startswith("ad-"):  # The Admonition plugin shows these as Markdown, so they can hold other blocks.
        return not _has_fence(text.encode())
    return not name or name in _INERT_LANGUAGES


def _has_fence(data: bytes) -> bool:
    return b"```" in data or b"~~~" in data
