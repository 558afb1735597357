"""The console in real browsers. Each browser is started once, and each test has a small vault in this process."""

import base64
import json
import stat
import sys
from contextlib import ExitStack
from datetime import date, timedelta
from functools import cache
from urllib.parse import urljoin

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from playwright.sync_api import expect, sync_playwright

from tests.adapters.console.browser import PROGRAMS, launch_browser
from tests.adapters.web.serving import serving
from tests.support import write_files
from vaultwire.schemas.callers import Caller

expect.set_options(timeout=20_000)

LONG = "Averylongnamewithnoplacetobreak" * 4
PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
# Counts the forms that the console's own guards let through, and stops them so that the page stays.
COUNT_DECISIONS = """() => {
  window.decisions = 0;
  addEventListener("submit", (event) => {
    window.decisions += !event.defaultPrevented;
    event.preventDefault();
    dispatchEvent(new Event("pageshow"));  // As if the next page had come.
  });
}"""
# The second half of a quick double click lands in a page's first moment. A page with `?held` stays in that moment, and
# any other skips it, so that no timing is involved.
CONTROL_FIRST_MOMENT = """Object.defineProperty(Animation.prototype, "finished", {
  get() {
    if (location.search === "?held") return this.pause(), new Promise(() => {});
    return this.finish(), Promise.resolve();
  },
})"""
# For what depends on the browser: its cookies, the scripts and the layout. Other tests use one browser.
in_every_browser = pytest.mark.parametrize("tab", PROGRAMS, indirect=True)
SCRIBE = Caller("agent", "scribe")


class Owner:
    """The owner at a browser that is signed in."""

    def __init__(self, page, vault, origin):
        self.page, self.vault, self.origin = page, vault, origin
        self.base = page.url.removesuffix("review")

    def open(self, address):
        self.page.goto(self.base + address)

    def find_button(self, name):
        return self.page.get_by_role("button", name=name).first

    def click(self, name, role="button"):
        """Click something that leads to another page."""
        self._leave_by(self.page.get_by_role(role, name=name).first.click)

    def press(self, key):
        """Press a key that leads to another page."""
        self._leave_by(lambda: self.page.keyboard.press(key))

    def expand(self, label):
        self.page.locator("summary", has_text=label).first.click()

    def expect_text(self, text, selector="main"):
        expect(self.page.locator(selector).first).to_contain_text(text)

    def propose(self, path, text="Text.\n", op="create", **more):
        return self.vault.agent("edit_note", path=path, op=op, text=text, **more).proposal

    def ask_for_access(self, name):
        """An OAuth client, whose waiting page nobody keeps open."""
        with httpx2.Client(base_url=self.origin, trust_env=False, verify=False) as http:
            client = http.post("/register", json={"client_name": name, "redirect_uris": [f"{self.origin}/back"]}).json()
            asked = {"client_id": client["client_id"], "response_type": "code", "code_challenge": "c" * 43}
            http.get("/authorize", params=asked)

    def list_rights(self):
        return {each.name: (each.read_only, each.folders) for each in self.vault.owner("agent_list").agents}

    def _leave_by(self, act):
        self.page.wait_for_selector("body[data-settled]")
        self.page.evaluate("() => { document.body.dataset.left = '' }")
        act()
        self.page.wait_for_selector("body[data-settled]:not([data-left])")


@pytest.fixture(scope="module")
def open_tab():
    with ExitStack() as stack:
        playwright = stack.enter_context(sync_playwright())

        @cache
        def open_tab(name):
            page = stack.enter_context(launch_browser(name, playwright)).new_page()
            page.add_init_script(CONTROL_FIRST_MOMENT)
            return page

        yield open_tab


@pytest.fixture
def tab(request, open_tab):
    installed = [name for name, program in PROGRAMS.items() if program]
    name = getattr(request, "param", installed[0] if installed else "browser")
    if name not in installed:
        pytest.skip(f"there is no {name} on PATH")
    return open_tab(name)


@pytest.fixture
def page(tab):
    """A fault in a script, and anything that the CSP stops, fails the test."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: "Failed to load resource" in message.text or faults.append(message.text),
        "dialog": lambda dialog: faults.append(dialog.message),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1100, "height": 600})
    tab.mouse.move(5, 5)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not faults


@pytest.fixture
def owner(page, engine):
    vault = engine({"Kiln.md": "Fire slowly.\n", "Work/Plan.md": "Plan.\n"})
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(serving(vault)) as served:
        page.goto(vault.owner("console").url)
        yield Owner(page, vault, served.origin)


@in_every_browser
def test_the_command_signs_a_browser_in(page, installed):
    vault = installed({"Kiln.md": "Fire slowly.\n"})
    handed = vault.root.with_name("handed")
    vault.env["BROWSER"] = f"{sys.executable} -c \"open({str(handed)!r}, 'w').write('%s')\""
    link = vault.run("console").stdout.strip()
    assert link.rpartition("/")[2] not in handed.read_text()
    assert stat.S_IMODE(next(vault.home.rglob("console.html")).stat().st_mode) == 0o600
    page.goto(handed.read_text(), wait_until="commit")
    expect(page.get_by_text("Nothing waits for review")).to_be_visible()

    first = page.url
    page.goto(json.loads(vault.run("console", "--json").stdout)["url"])
    assert page.url.endswith("/review") and page.url != first
    page.goto(urljoin(first, "lint"))  # The first session is still there, beside the second.
    expect(page.get_by_role("navigation", name="Pages")).to_be_visible()


@in_every_browser
def test_the_queue_is_reviewed_by_keyboard(owner, page):
    for name in ("Ash", "Bisque", "Clay"):
        owner.propose(f"{name}.md")
    expect(page.locator("[data-count=review]")).to_have_text("3")
    owner.press("1")
    page.keyboard.press("x")
    owner.press("j")
    owner.press("j")
    page.keyboard.press("x")
    owner.propose("Dust.md")
    expect(page.locator("#queue li")).to_have_count(4)  # The ticks survive a live update.
    owner.press("b")
    expect(page.locator(".diff .path")).to_have_text(["Ash.md", "Clay.md"])
    owner.press("a")
    page.keyboard.press("r")
    page.keyboard.type("a bad idea")
    owner.press("Enter")
    assert {"Ash.md", "Bisque.md", "Clay.md", "Dust.md"} & owner.vault.files().keys() == {"Ash.md", "Clay.md"}
    assert "a bad idea" in [each.comment for each in owner.vault.agent("proposals").proposals]


@in_every_browser
def test_approving_after_an_edit_shows_the_new_diff_and_a_double_click_decides_once(owner, page):
    for name in ("Ash", "Bisque", "Clay"):
        owner.propose(f"{name}.md", "The agent's text.\n")
    owner.open("review")
    owner.expand("Edit")
    page.get_by_label("The proposal's text").fill("My text.\n")
    owner.click("Approve a")
    owner.expect_text("My text.", ".diff")
    assert "Ash.md" not in owner.vault.files()

    owner.click("Approve a")
    assert owner.vault.files()["Ash.md"].endswith(b"My text.\n")

    page.evaluate(COUNT_DECISIONS)
    for count in (1, 2):  # The system counts the clicks, however long the next page took to come.
        owner.find_button("Approve a").dispatch_event("click", {"detail": count})
    assert page.evaluate("() => window.decisions") == 1
    owner.open("review?held")
    page.evaluate(COUNT_DECISIONS)
    box = owner.find_button("Approve a").bounding_box()
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    page.keyboard.press("a")
    assert page.evaluate("() => window.decisions") == 0


@in_every_browser
def test_a_long_queue_scrolls_to_its_row_and_the_keys_pass_the_end_of_a_page(owner, page, monkeypatch):
    monkeypatch.setattr("vaultwire.adapters.console.pages.review._PAGE_SIZE", 15)
    ids = [owner.propose(f"Note {number}.md") for number in range(16)]
    owner.open(f"review?ids={ids[14]}")
    expect(page.locator("#queue .chosen")).to_be_in_viewport()
    owner.press("j")
    owner.expect_text("Note 15", "#queue .chosen")
    owner.press("k")
    owner.expect_text("Note 14", "#queue .chosen")


def test_no_proposal_is_stuck(owner, page):
    task = owner.vault.agent("start_task", goal="Plan the firing").task
    plain, script = owner.propose("Ash.md", task=task), owner.propose("Run.md", "<% tp.file.title %>")
    stale = owner.propose("Kiln.md", "Fire fast.", "replace_text", find="Fire slowly.")
    owner.vault.write({"Kiln.md": "Cool.\n"})
    owner.open(f"review?ids={plain}&ids={script}")
    owner.expect_text("Plan the firing", "#queue .task")
    expect(page.locator(".diff .path")).to_have_text(["Ash.md"])
    expect(page.get_by_role("link", name="Review what is left out")).to_be_visible()
    owner.click("Approve a")
    assert "Ash.md" in owner.vault.files() and "Run.md" not in owner.vault.files()
    assert not any(each in page.inner_text("main") for each in (plain, script, task.removeprefix("task-")))

    owner.open(f"review?ids={stale}")
    owner.expect_text("Fire fast.", "blockquote")
    owner.expand("Edit")
    page.get_by_label("The proposal's text").fill("Fire faster.")
    owner.click("Save, and show the diff")
    expect(page.get_by_label("The proposal's text")).to_have_value("Fire faster.")  # Refused, and not lost.


def test_a_revised_memory_replaces_the_one_sent_back_and_a_reorganization_opens_into_diffs(owner, page):
    first = owner.vault.agent("remember", text="Likes cone six.", claim="cone").proposal
    owner.vault.owner("review_revise", id=first, comment="It is ten.")
    owner.vault.agent("remember", text="Likes cone ten.", claim="cone")
    owner.vault.write({"A.md": "#clay\n", "B.md": "#clay\n"})
    rename = owner.vault.agent("reorganize", op="rename_tag", old="clay", new="stoneware").proposal
    owner.open(f"review?ids={rename}")
    expect(page.locator("#queue li")).to_have_count(2)
    expect(page.locator(".diff").first).to_be_hidden()
    owner.expand("A.md")
    expect(page.locator(".diff .added").first).to_be_visible()
    owner.click("Approve a")
    assert owner.vault.files()["B.md"] == b"#stoneware\n"


@in_every_browser
def test_nothing_moves_under_the_pointer_or_the_caret(owner, page):
    owner.ask_for_access("First")
    owner.vault.owner("agent_add", name="scribe")
    owner.open("agents")
    rights = page.locator("summary", has_text="Rights")
    rights.hover()
    before = rights.bounding_box()
    owner.ask_for_access("Second")
    owner.vault.write({"New.md": ""})
    expect(page.locator("#refresh")).to_be_visible()
    page.wait_for_timeout(1_500)  # The pointer is at rest by now, and still over the button.
    assert rights.bounding_box() == before

    folders = page.locator("#add-agent textarea")
    folders.fill("Wok")
    page.mouse.move(5, 5)
    page.keyboard.press("ArrowLeft")
    before = folders.bounding_box()
    page.wait_for_timeout(600)
    page.keyboard.type("r")
    assert (folders.input_value(), folders.bounding_box()) == ("Work", before)
    page.locator(".asking textarea").first.fill("Kept")
    page.locator("#refresh").click()
    expect(page.locator(".asking")).to_have_count(2)
    expect(page.locator(".asking textarea").first).to_have_value("Kept")


def test_refused_rights_are_kept_and_a_client_replaces_its_earlier_agent(owner, page):
    owner.ask_for_access("Desk")
    owner.open("agents")
    page.locator(".asking textarea").fill("Work\n../Outside")
    page.locator(".asking [type=checkbox]").check()
    owner.click("Allow")
    owner.expect_text("is not a folder within the vault", "[role=alert]")
    owner.vault.write({"![[gone.png]].md": "![[gone.png]]"})  # A live update must not clear the form either.
    expect(page.locator("[data-count=lint]")).to_have_text("1")
    expect(page.locator(".asking textarea")).to_have_value("Work\n../Outside")
    page.locator(".asking textarea").fill("Work")
    owner.click("Allow")
    assert owner.list_rights() == {"desk": (True, ("Work",))}
    expect(page.get_by_role("link", name="Finish signing in")).to_be_visible()

    owner.expand("Rights")
    page.locator("#rights-desk textarea").fill(".hidden")
    owner.click("Save")
    expect(page.locator("#rights-desk textarea")).to_have_value(".hidden")
    expect(page.locator("#rights-desk [type=checkbox]")).to_be_checked()

    owner.ask_for_access("Desk")
    owner.open("agents")
    expect(page.locator(".asking textarea")).to_have_value("Work")
    expect(page.get_by_label("Replace desk")).to_be_checked()
    owner.click("Allow")
    assert owner.list_rights() == {"desk": (True, ("Work",))}


def test_rights_and_policy_say_what_is_true(owner, page):
    vault = owner.vault
    vault.owner("agent_add", name="scribe", folders=["Work"])
    vault.owner("agent_add", name="lost", folders=["Nowhere"])
    vault.owner("mv", source="Work", destination="Studio")
    vault.config.write_text('[layout]\nbase = "echo"\n')
    owner.open("policy")
    owner.expect_text("Exception: Captures into people, projects and other notes of the echo layout", "#effects")
    vault.owner("policy", read_only=True)
    page.locator("[name=working][value=off]").check()
    owner.click("Save the policy")
    owner.expect_text(
        "read_only was changed elsewhere from false to true. That is still in force.", "[role=status].flash"
    )
    expect(page.locator("[name=read_only][value=true]")).to_be_checked()
    owner.open("agents")
    expect(page.locator("#agent-scribe .badge")).to_have_text(["read only, by the policy", "Studio"])
    owner.expect_text("no folder Nowhere, so this agent sees nothing", "#agent-lost")


def test_a_folder_is_trusted_and_an_agents_day_is_undone(owner, page):
    vault, before = owner.vault, owner.vault.files()["Work/Plan.md"]
    vault.owner("agent_add", name="scribe")
    vault.agent("edit_note", SCRIBE, path="Work/Plan.md", op="append", text="One.")
    owner.open("review")
    owner.expect_text("scribe may add to Work", "#trust-rules")
    owner.click("Approve and trust")
    assert vault.agent("edit_note", SCRIBE, path="Work/Plan.md", op="append", text="Two.").outcome == "saved"
    owner.open("trust")
    page.locator(".rule select").select_option("edit")
    owner.click("Save")
    assert [rule.describe() for rule in vault.owner("trust").rules] == ["scribe may edit Work"]
    for folder in ("Archive", " work "):
        page.get_by_label("Folder").fill(folder)
        owner.click("Trust")
    expect(page.locator(".rule .title")).to_have_text(["Archive", "Work", "Work"])
    assert {rule.folder for rule in vault.owner("trust").rules} == {"Archive", "Work"}

    owner.open("activity?agent=SCR")
    expect(page.locator("#changes li", has_text="scribe, approved by you")).to_have_count(1)
    owner.click("The change…", "link")  # It stands in the place of an undo of the proposal.
    owner.expect_text("One.", ".diff")
    expect(owner.find_button("Undo this change")).to_be_visible()
    owner.open("today")
    owner.click("Undo all of it", "link")
    owner.click("Undo")
    assert vault.files()["Work/Plan.md"] == before


def test_settling_is_bound_to_the_records_shown(owner, page):
    vault = owner.vault
    first = vault.owner("remember", text="Cone six.", claim="firing").id
    vault.owner("remember", text="Cone ten.", claim="firing", contradicts=[first])
    vault.owner("remember", text="A new kiln.", claim="kiln", valid_from=str(date.today() + timedelta(30)))
    owner.open("memory?view=conflicts")
    expect(page.locator(".record")).to_have_count(2)
    owner.click("Settle", "link")
    vault.owner("remember", text="Cone four.", claim="firing", contradicts=[first])
    owner.click("Keep this one")
    owner.expect_text("a record that was not shown", "[role=alert]")
    assert vault.owner("memory", view="conflicts").total == 3
    owner.click("Keep this one")
    assert [record.text for record in vault.owner("memory").records] == ["Cone four."]
    owner.open("claim?claim=kiln")
    expect(owner.find_button("Keep this one")).to_have_count(0)


def test_memory_is_searched_corrected_pinned_and_retracted(owner, page, monkeypatch):
    monkeypatch.setattr("vaultwire.adapters.console.pages.memory._PAGE_SIZE", 1)
    vault = owner.vault
    vault.owner("remember", text="Fires to cone six.", claim="firing", evidence=["Kiln.md"], project="Pottery Studio")
    vault.owner("remember", text="Writes in British English.", claim="spelling")
    owner.open("memory?offset=1")
    owner.expect_text("cone six", ".record")
    vault.owner("remember", text="Drinks tea.", claim="drink")
    owner.expect_text("British English", ".record")  # The second page follows the vault.

    owner.open("memory?query=cone&project=potter")
    owner.expect_text("Evidence:Kiln.md", ".record")
    owner.expand("Correct")
    page.evaluate("() => { document.body.dataset.formBytes = 1000 }")
    page.get_by_label("What is true instead").fill("Too long. " * 100)
    owner.find_button("Save the correction").click()
    expect(page.locator("textarea:invalid")).to_have_value("Too long. " * 100)
    page.get_by_label("What is true instead").fill("Fires to cone ten.")
    owner.click("Save the correction")
    owner.click("Pin")
    owner.open("load?project=potter")
    assert page.inner_text("#loaded pre").strip() == vault.agent("load", project="Pottery Studio").text.strip()
    owner.expect_text("cone ten", "#loaded")
    owner.open("memory?view=pinned")
    owner.expand("Retract")
    owner.click("Retract this claim")
    assert vault.owner("memory", query="cone").total == 0


@in_every_browser
def test_a_note_is_rendered_and_a_hit_opens_at_its_match(owner, page):
    note = "> [!tip]- Glaze\n> Thin.\n\n| a |\n|--:|\n| [[Kiln\\|the kiln]] |\n\n![[dot.gif|40]] ![](https://example.invalid/a.png)"
    note += "\n<script>alert(1)</script><p style='color:red' onclick='alert(1)'>Plain</p>\n\n"
    owner.vault.write({"Guide.md": note + "Filler words.\n\n" * 2_000 + "The marmot sleeps.\n", "dot.gif": PIXEL})
    owner.open("search?query=marmot")
    owner.click("Guide", "link")
    expect(page.get_by_text("The marmot sleeps.")).to_be_in_viewport()
    expect(page.locator(".rendered img")).to_have_js_property("naturalWidth", 1)
    expect(page.get_by_text("Thin.")).to_be_hidden()
    owner.press("s")
    expect(page.locator("mark", has_text="The marmot sleeps.")).to_be_in_viewport()
    owner.open("note?path=Guide.md")
    owner.click("the kiln", "link")
    owner.expect_text("Fire slowly.", ".rendered")


@in_every_browser
def test_a_saved_note_keeps_the_readers_place_and_opened_callouts(owner, page):
    note = "> [!tip]- Glaze\n> Thin.\n\n" + "".join(f"Step {number}.\n\n" for number in range(80))
    owner.vault.write({"Guide.md": note})
    owner.open("note?path=Guide.md")
    owner.expand("Glaze")
    page.mouse.move(5, 5)
    step = page.get_by_text("Step 40.")
    step.scroll_into_view_if_needed()
    before = step.bounding_box()["y"]
    owner.vault.write({"Guide.md": note.replace("Step 1.", "Step 1.\n\nWait.\n\nLook.")})
    owner.expect_text("Look.", ".rendered")
    assert step.bounding_box()["y"] == pytest.approx(before, abs=2)
    expect(page.get_by_text("Thin.")).to_be_visible()


def test_lint_shows_what_just_broke_and_is_silenced(owner, page):
    owner.vault.write({f"Old/{number}.md": f"![[gone {number}.png]]" for number in range(30)})
    owner.open("lint")
    write_files(owner.vault.root, {"Shelf.md": "[[Stilts]]\n"})
    owner.expect_text("Stilts", ".finding")
    write_files(owner.vault.root, {"Stilts.md": "Three points.\n"})
    expect(page.locator(".finding", has_text="Stilts")).to_have_count(0)
    owner.click("Silence…", "link")
    page.locator("[name=path][value=Old]").check()
    owner.click("Silence")
    owner.expect_text("No problems")
    owner.click("Report again")
    expect(page.locator("[data-count=lint]")).to_have_text("30")


def test_an_expression_a_base_and_tasks_are_tables(owner, page):
    tasks = f"- [ ] Later 📅 {date.today() + timedelta(40)}\n- [ ] Some day\n- [ ] Late 📅 2020-01-01\n- [x] Done\n"
    base = "views:\n  - type: table\n    name: Dear\n    filters: rate > 100\n    order: [rate]\n"
    owner.vault.write(
        {"Acme.md": f"---\nrate: 120\n---\n{tasks}", "Bolt.md": "---\nrate: 80\n---\n", "Rates.base": base}
    )
    owner.open("query")
    page.get_by_label("Where").fill("rate < 100")
    page.get_by_label("Columns").fill("rate * 2")
    owner.click("Run")
    expect(page.locator("td")).to_have_text(["Bolt", "160"])
    owner.open("query?base=rates")
    expect(page.locator("td")).to_have_text(["Acme", "120"])
    owner.open("tasks")
    expect(page.locator("#tasks h2")).to_have_text(["Overdue", "Later", "No due date"])


def test_an_error_has_a_way_back_and_a_vanished_vault_is_not_live(owner, page):
    owner.open("graph")
    page.get_by_label("A note's name or path").fill("Nothing like it")
    owner.press("Enter")
    owner.click("← Back", "link")
    owner.expect_text("Graph", "h1")
    owner.open("do/policy")
    owner.click("Back to the queue", "link")
    owner.expect_text("Live", "#connection")
    owner.vault.root.rename(away := owner.vault.root.with_name("away"))
    owner.expect_text("Vault out of reach", "#connection")  # The wait for a change lasts longer than this may.
    away.rename(owner.vault.root)


@in_every_browser
def test_pages_fit_a_phone(owner, page):
    note = f"[[{LONG}2]]\n\n- [ ] {LONG}\n\n| {LONG} | b |\n|-|-|\n\n```\n{LONG}\n```\n"
    owner.vault.write({f"{LONG}.md": note})
    owner.vault.owner("remember", text=LONG, claim="long")
    owner.vault.owner("trust", folder=LONG, allow="add")
    owner.propose("Ash.md", LONG)
    page.set_viewport_size({"width": 360, "height": 700})
    pages = [
        "review",
        "memory",
        "lint",
        f"note?path={LONG}",
        "query?source=tasks",
        "agents",
        "policy",
        "trust",
        "calls",
    ]
    for address in pages:
        owner.open(address)
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 360, address
    # Firefox cannot be told which scheme the system has, so the page's own scheme is set instead.
    ink = "scheme => (document.documentElement.style.colorScheme = scheme, getComputedStyle(document.body).color)"
    assert page.evaluate("() => getComputedStyle(document.documentElement).colorScheme") == "light dark"
    assert [int(page.evaluate(ink, scheme)[4:].split(",")[0]) > 100 for scheme in ("light", "dark")] == [False, True]
