import pytest

from vaultwire.engine.config.settings import load_config
from vaultwire.engine.model import layouts
from vaultwire.schemas.callers import OWNER
from vaultwire.schemas.errors import Refusal

AUTO = '[policy]\nnotes = "auto_managed"\n'


def schema(vault):
    context = vault.vault.build_context(OWNER)
    return layouts.check_schema(context.layout, context.generation.notes.get(context.layout.marker)).state


@pytest.mark.parametrize("name", layouts.SHIPPED)
def test_init_makes_a_clean_vault_repairs_it_and_overwrites_nothing(engine, name):
    layout, vault = layouts.shipped_layout(name), engine()
    assert vault.owner("init", layout=name, dry_run=True).diff and not vault.files() and schema(vault) == "missing"
    vault.owner("init", layout=name)
    made = vault.files()
    assert (vault.owner("status").layout, schema(vault), vault.owner("lint").findings) == (name, "current", [])
    assert all(any(path.startswith(f"{kind.folder}/") for path in made) for kind in layout.kinds.values())
    assert ">" not in vault.agent("load").text.partition("Today is")[2].partition("## Map")[0]

    (vault.root / layout.context).unlink()
    vault.write({layout.profile: "Mine."})
    repaired = vault.owner("init")
    assert vault.files() == made | {layout.profile: b"Mine."} and vault.owner("init").operation is None
    vault.owner("undo", id=repaired.operation)
    assert layout.context not in vault.files()
    with pytest.raises(Refusal, match="migrate --to"):
        vault.owner("init", layout="echo" if name == "default" else "default")


def test_migrating_through_every_layout_keeps_links_memory_and_bytes(engine):
    mine = (
        "[[Vaultwire/People/Ines#About|her]], [[Ines]], [a](Vaultwire/People/Ines.md) ![[Vaultwire/People/i.png]]\r\n"
    )
    files = {
        "Mine.md": mine,
        "Vaultwire/People/i.png": b"\x89",
        "Vaultwire/Projects/on-hold/Boat.md": "[[Mine]]",
    }
    vault = engine(files, AUTO)
    vault.agent("capture", text="A friend.", title="Ines", kind="person")
    vault.agent("capture", text="Call Ines")
    vault.agent("finish_task", summary="Did it.", project="atlas", memories=[{"text": "Atlas uses uv."}])
    proposal = vault.agent("remember", text="Prefers tea.").proposal
    start = vault.files()
    assert "Would move" in vault.owner("migrate", to="echo").message and vault.files() == start

    first = vault.owner("migrate", to="echo", apply=True)
    assert "projects/on-hold/Boat.md" in vault.files() and not (vault.root / "Vaultwire").exists()
    vault.owner("undo", id=first.operation)
    assert vault.files() == start
    for name in ("echo", "tracekeeper", "default"):
        vault.owner("migrate", to=name, apply=True)
        people = layouts.shipped_layout(name).kinds["person"].folder
        assert (vault.owner("status").layout, schema(vault)) == (name, "current")
        assert vault.agent("links", path="Mine.md").outgoing == [f"{people}/Ines.md", f"{people}/i.png"]
        assert vault.owner("lint", rule="unresolved-link").total == 0
        loaded = vault.agent("load", project="atlas")
        assert (loaded.inbox, loaded.review) == (1, 1) and "uses uv" in loaded.text and "Did it." in loaded.text
    assert start.items() <= vault.files().items() and vault.owner("migrate", apply=True).operation is None
    assert vault.agent("capture", text="More.", title="Ines", kind="person").outcome == "saved"
    assert vault.owner("review_approve", ids=[proposal]).outcome == "saved"


def test_migrating_an_old_version_overwrites_nothing_and_a_newer_one_is_refused(engine):
    marker, legacy = "00_tracekeeper/control/system.md", "01_knowledge/memory/projects/atlas/memory.md"
    vault = engine(
        {
            marker: "---\nschema_version: 7\n---\nTheirs. [[03_sources/a]]\n",
            "03_sources/a.md": "Old.",
            "01_knowledge/sources/a.md": "New.",
            legacy: "Legacy.",
        }
    )
    assert schema(vault) == "behind"
    vault.owner("migrate", apply=True)
    files = vault.files()
    assert (files["01_knowledge/sources/a.md"], files["01_knowledge/sources/a 2.md"]) == (b"New.", b"Old.")
    assert files[marker].startswith(b"---\nschema_version: 7\nvaultwire_schema: 1\n---\nTheirs.")
    assert vault.agent("links", path=marker).outgoing == ["01_knowledge/sources/a 2.md"]
    vault.owner("migrate", to="default", apply=True)
    assert [each.path for each in vault.agent("memory", view="legacy").records] == [legacy]
    with pytest.raises(Refusal, match="still select"):
        vault.owner("migrate", source="tracekeeper", to="echo")

    vault.write({"Vaultwire/Vaultwire.md": "---\nvaultwire_schema: 2\n---\n"})
    for operation in ("init", "migrate", "sweep"):
        with pytest.raises(Refusal, match="Upgrade"):
            vault.owner(operation)


def test_the_owners_own_manifest(engine):
    own = '[layout.kinds.person]\nfolder = "Folk"\n[layout.kinds.book]\nfolder = "Books"\ntemplate = "# {{title}}"\n'
    vault = engine({"Vaultwire/People/Ines.md": ""}, own)
    book = vault.owner("capture", text="Long {{title}}.", title="Dune", kind="book")
    assert book.path == "Books/Dune.md" and vault.files()[book.path].endswith(b"# Dune\n\nLong {{title}}.\n")
    vault.owner("migrate", source="default", apply=True)
    assert vault.agent("resolve", mention="Ines", kind="person").path == "Folk/Ines.md"
    for mistake in ('kinds.book = {status = "x"}', 'kinds.book = {folder = "../x"}', 'folders.sources = "/x"'):
        vault.config.write_text(f"[layout]\n{mistake}\n")
        with pytest.raises(Refusal, match="Fix"):
            load_config(vault.config, vault.root, vault.state)


def test_sweep_only_adds_and_only_in_the_layouts_folders(engine):
    boat, ines = "projects/on-hold/Boat.md", "resources/people/Ines.md"
    vault = engine(
        {
            "_agent/echo-vault.md": "",
            boat: "\ufeff---\r\ndate: 3 March 2020 # mine\r\n---\r\nWith [[Ines]] and [[Mine]].\r\n",
            ines: "---\nType: human\nstatus: away\ncreated: 2020-01-01\ntags: [x]\n---\nMine.\n",
            "resources/people/Broken.md": "---\na: [\n---\n",
            "resources/people/Bare.md": "",
            "Mine.md": "[[Ines]]",
        }
    )
    start = vault.files()
    assert "+status: on-hold" in vault.owner("sweep").diff and vault.files() == start
    swept = vault.owner("sweep", apply=True)
    assert {path for path, _ in start.items() ^ vault.files().items()} == {boat, "resources/people/Bare.md"}
    assert vault.files()[boat].decode() == (
        "\ufeff---\r\ndate: 3 March 2020 # mine\r\ntype: project\r\nstatus: on-hold\r\ncreated: 2020-03-03\r\n"
        "tags:\r\n  - project\r\n---\r\nWith [[Ines]] and [[Mine]].\r\n"
    )
    assert "Broken.md" in swept.warning
    linked = vault.owner("sweep", links=True, apply=True)
    assert vault.files()[ines].startswith(start[ines]) and vault.agent("links", path=ines).outgoing == [boat]
    assert vault.owner("sweep", links=True, apply=True).operation is None
    for answer in (linked, swept):
        vault.owner("undo", id=answer.operation)
    assert vault.files() == start


def test_previews_and_upkeep_do_not_scan_the_vault(engine):
    vault = engine({"Vaultwire/People/Ines.md": "", "Vaultwire/People of old/Ana.md": ""})

    def count_scans():
        return vault.owner("status").rescans.get("sync", 0)

    vault.sync()
    before = count_scans()
    assert "Would complete 1 note." in vault.owner("sweep").message
    vault.owner("init", dry_run=True)
    vault.owner("migrate", to="echo")
    vault.owner("upkeep")
    vault.owner("import", files=[{"path": "/work/CLAUDE.md", "text": "Use tabs."}])
    assert count_scans() == before
    vault.owner("sweep", apply=True)
    assert count_scans() == before + 1


def test_a_tracekeeper_vault_with_only_legacy_roots(engine):
    vault = engine(
        {"00_control/system.md": "Theirs.\n", "04_projects/atlas/memory.md": "Uses Go. [[00_control/system]]"}
    )
    vault.owner("migrate", source="tracekeeper", to="tracekeeper", apply=True)
    assert (vault.owner("status").layout, schema(vault), len(vault.files())) == ("tracekeeper", "current", 2)
    assert "Uses Go. [[00_tracekeeper/control/system]]" in vault.agent("load", project="atlas").text


def test_an_owners_folder_is_no_legacy_root_of_a_layout_that_they_never_had(engine):
    vault = engine({"07_archive/Own.md": ""})
    vault.owner("migrate", to="tracekeeper", apply=True)
    assert set(vault.files()) == {"07_archive/Own.md", "00_tracekeeper/control/system.md"}
