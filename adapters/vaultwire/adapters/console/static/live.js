// Waits for the vault to change, then redraws the menu's numbers and each element that has `data-live`.
// A redraw that would disturb the owner is held back, and a button offers it.

const WAIT_SECONDS = 25;
const PAUSE_MS = 400; // While someone types in their editor, every save is a change.
const RETRY_MS = 3000;
const AIMING_MS = 1000; // A pointer that has just moved is probably on its way to a button.
const CONTROLS = "a, button, summary, label, input, select, textarea";
const FIELDS = "textarea, select, input:not([type=checkbox], [type=radio])";

const connection = document.getElementById("connection");
const refresh = document.getElementById("refresh");
// Some pages show what changes without the vault, such as a client that asks for access.
const every = document.querySelector("[data-every]")?.dataset.every;
const liveIds = [...document.querySelectorAll("[data-live]")].map((part) => part.id);
const held = new Map();
const disturbed = new WeakMap(); // For a part that is held back, the targets that it would move.
const source = document.querySelector("[data-live]")?.dataset.live || location.href;
let generation = Number(document.body.dataset.generation);

let pointer = null;
for (const type of ["pointermove", "pointerover", "pointerdown"]) {
  addEventListener(type, (event) => {
    const movedAt = type === "pointerover" ? (pointer?.movedAt ?? -Infinity) : performance.now();
    pointer = { x: event.clientX, y: event.clientY, movedAt, isOverPage: !!event.target.closest?.("main") };
  });
}
document.documentElement.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && (pointer = null));

const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

function say(text, state) {
  if (connection.textContent !== text) connection.textContent = text;
  connection.className = state;
}

// Not `fetch`: only this hands over a parsed page, so that no string is ever made into markup here.
function get(url, responseType) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType });
    request.onloadend = () => (request.status === 200 ? resolve(request.response) : reject(request.status));
    request.open("GET", url);
    request.setRequestHeader("X-Live", "1");
    request.send();
  });
}

// What is no change in the vault is left out: a refused form with what was entered, an opened section, a highlight.
function describeNodes(nodes) {
  const copy = document.createElement("div");
  for (const node of nodes) copy.append(node.cloneNode(true));
  for (const form of copy.querySelectorAll(".choices, form[method=post]")) form.parentNode?.removeChild(form);
  for (const name of ["open", "data-fresh"]) {
    for (const each of copy.querySelectorAll(`[${name}]`)) each.removeAttribute(name);
  }
  return copy.innerHTML;
}

function isEdited(field) {
  if (field.matches("select")) return [...field.options].some((option) => option.defaultSelected && !option.selected);
  return field.checked !== field.defaultChecked || (field.matches(FIELDS) && field.value !== field.defaultValue);
}

function listFormsInUse(part) {
  return [...part.querySelectorAll("form[id][method=post]")].filter(
    (form) =>
      form.matches("[data-refused], details[open] > *, :focus-within") || [...form.querySelectorAll("input, select, textarea")].some(isEdited),
  );
}

// What the owner is pointing at or typing in, and where that is. A finger may land on any button that is in view.
function describeTargets() {
  const pointed = pointer && document.elementFromPoint(pointer.x, pointer.y);
  const targets = [pointed?.closest(CONTROLS), pointed?.closest("li, tr, section"), document.activeElement.closest(FIELDS)];
  if (matchMedia("(pointer: coarse)").matches) targets.push(...document.querySelectorAll("main button:not(.outgoing *)"));
  return targets.map((target) => {
    const { x, y } = target?.getBoundingClientRect() ?? {};
    return target && [target.localName, target.id, target.getAttribute("href"), Math.round(x), Math.round(y)];
  }).join("\n");
}

function isBusy(part) {
  const selection = getSelection();
  return (
    (pointer?.isOverPage && performance.now() - pointer.movedAt < AIMING_MS) ||
    (!selection.isCollapsed && part.contains(selection.anchorNode)) ||
    part.querySelector(".choices details[open]") ||
    listFormsInUse(part).length
  );
}

// The new part is laid out in the old one's place and measured, all before the browser paints.
function wouldDisturb(part, fresh) {
  const before = describeTargets();
  if (disturbed.get(fresh) === before) return true;
  const [scrolled, pageScrolled] = [part.scrollTop, scrollY];
  part.before(fresh);
  part.classList.add("outgoing");
  fresh.scrollTop = scrolled;
  const after = describeTargets();
  fresh.remove();
  part.classList.remove("outgoing");
  part.scrollTop = scrolled;
  if (scrollY !== pageScrolled) scrollTo(scrollX, pageScrolled);
  if (before !== after) disturbed.set(fresh, before);
  return before !== after;
}

// The blocks of a note that have not changed stay as they are, so the reader's place and opened callouts do too.
function replaceChangedBlocks(note, fresh) {
  const [before, after] = [[...note.childNodes], [...fresh.childNodes]];
  const isSame = (at) => before.length && after.length && describeNodes([before.at(at)]) === describeNodes([after.at(at)]);
  let next = null;
  while (isSame(0)) [before, after].forEach((nodes) => nodes.shift());
  while (isSame(-1)) [next] = [before.pop(), after.pop()];
  for (const node of before) node.remove();
  for (const node of after) note.insertBefore(node, next);
}

function redraw(part, fresh) {
  const before = new Map([...part.querySelectorAll("[id]")].map((each) => [each.getAttribute("id"), each]));
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  const [scrolled, formsInUse] = [part.scrollTop, listFormsInUse(part)];
  part.replaceWith(fresh);
  fresh.scrollTop = scrolled;
  for (const each of fresh.querySelectorAll("[id]")) {
    // Not `each.id`: in a form, that gives its field named `id`.
    const old = before.get(each.getAttribute("id"));
    if (!old) each.toggleAttribute("data-fresh");
    else if (formsInUse.includes(old)) each.replaceWith(old);
    else if (old.open === true) each.open = true;
    else if (old.checked !== old.defaultChecked) each.checked = old.checked;
  }
  if (focused) {
    const isSame = (each) => each === focused || (focused.id ? each.id === focused.id : each.matches("a") && each.isEqualNode(focused));
    [...fresh.querySelectorAll(focused.localName)].find(isSame)?.focus({ preventScroll: true });
  }
}

function redrawHeld(isAskedFor) {
  for (const [id, fresh] of held) {
    const part = document.getElementById(id);
    const isNote = part.matches(".rendered");
    if (!isAskedFor && (isBusy(part) || (!isNote && wouldDisturb(part, fresh)))) continue;
    (isNote ? replaceChangedBlocks : redraw)(part, fresh);
    held.delete(id);
  }
  refresh.hidden = !held.size;
}

async function follow(seconds) {
  const now = await get(`${document.body.dataset.root}changes?since=${generation}&wait=${seconds}`, "json");
  for (const count of document.querySelectorAll("[data-count]")) count.textContent = now.counts[count.dataset.count] ?? "";
  if (liveIds.length && (every || now.generation !== generation)) {
    const page = await get(source, "document");
    for (const id of liveIds) {
      const fresh = page.getElementById(id);
      if (fresh && describeNodes(fresh.childNodes) !== describeNodes(document.getElementById(id).childNodes)) held.set(id, fresh);
      else held.delete(id);
    }
    redrawHeld(false);
  }
  generation = now.generation;
}

refresh.addEventListener("click", () => redrawHeld(true));
setInterval(() => held.size && redrawHeld(false), PAUSE_MS);

say("Live", "good");
for (let isLive = true; ; ) {
  // A tab out of sight costs the daemon nothing, and leaves the browser's few connections free.
  while (document.hidden) await new Promise((wake) => addEventListener("visibilitychange", wake, { once: true }));
  try {
    await follow(isLive ? (every ?? WAIT_SECONDS) : 0);
    isLive = true;
    say("Live", "good");
    await sleep(PAUSE_MS);
  } catch (status) {
    isLive = false;
    say({ 0: "Offline", 403: "Signed out", 503: "Vault out of reach" }[status] ?? "Out of date", "bad");
    if (status === 403) break;
    await sleep(RETRY_MS);
  }
}
