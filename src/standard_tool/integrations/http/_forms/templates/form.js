// Everything works without this script. It saves page loads, and shows that a tool is running.

const EDITS = ["..add", "..remove", "..unfold"];
const form = () => document.getElementById("form");
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const keyOf = (box) => (/checkbox|radio/.test(box.type) ? `${box.name}=${box.value}` : box.name);
const boxesOf = (form) => [...form.querySelectorAll("input:not([type=hidden], [hidden]), select, textarea")];

// The form as the server last sent it, and the keys typed while a new row was on its way.
let html = form()?.outerHTML;
let typedAhead = null;

// A browser that goes back may load the page anew, without the added rows and with a new token.
function remember() {
  if (!html) return;
  const entry = (box) => (box.matches("[data-secret]") ? {} : { value: box.value, checked: box.checked });
  window.navigation?.updateCurrentEntry({ state: { html, entries: boxesOf(form()).map(entry) } });
}
addEventListener("input", remember);
const left = window.navigation?.currentEntry?.getState();
if (html && left && performance.getEntriesByType("navigation")[0]?.type === "back_forward") {
  html = left.html;
  form().replaceWith(parse(html).getElementById("form"));
  boxesOf(form()).forEach((box, i) => Object.assign(box, left.entries[i]));
}

// Swap in the server's new form around the boxes that are here, so that they keep what they hold.
function show(page) {
  const fresh = page.getElementById("form");
  const next = fresh.querySelector("[autofocus]")?.id;
  const focused = document.activeElement;
  const boxes = new Map(boxesOf(form()).map((box) => [keyOf(box), box]));
  for (const note of fresh.querySelectorAll(".again")) note.remove();
  html = fresh.outerHTML;
  form().replaceWith(fresh);
  for (const box of boxesOf(fresh)) box.replaceWith(boxes.get(keyOf(box)) ?? box);
  document.getElementById("problems")?.replaceWith(page.getElementById("problems") ?? "");
  if (focused.isConnected && focused !== document.body) return focused.focus();
  document.getElementById(next)?.focus();
  if (typedAhead) document.execCommand("insertText", false, typedAhead);
}

async function edit(button) {
  const body = new URLSearchParams(new FormData(form(), button));
  const buttons = form().querySelectorAll("button, [type=submit]:enabled");
  document.getElementById("unchanged")?.remove();
  typedAhead = button.dataset.typedAhead ?? "";
  button.blur();
  for (const each of buttons) each.disabled = true;
  const request = { method: "POST", body, signal: AbortSignal.timeout(60_000) };
  try {
    const response = await fetch(form().getAttribute("action"), request);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    show(parse(await response.text()));
    remember();
  } catch (error) {
    for (const each of buttons) each.disabled = false;
    button.dataset.typedAhead = typedAhead;
    button.insertAdjacentHTML("afterend", '<p class="issue" id="unchanged" role="alert"></p>');
    button.nextSibling.textContent = `That did not work (${error.message}). Your entries are kept, so try again.`;
    if (document.activeElement === document.body) button.focus();
  }
  typedAhead = null;
}

// The browser would also refuse, silently, for a half-typed date in a kind that is not chosen.
document.addEventListener("click", ({ target }) => target.form && (target.form.noValidate = true));

document.addEventListener("submit", (event) => {
  const { target, submitter: button } = event;
  const unfinished = boxesOf(target).find((box) => !box.validity.valid && box.offsetParent);
  if (EDITS.includes(button?.name)) {
    event.preventDefault();
    edit(button);
  } else if (unfinished) {
    event.preventDefault();
    unfinished.reportValidity();
  } else if (button?.value !== "no") {
    target.querySelector("[role=status]").textContent = "Running…";
    remember();
  }
});

// The second half of a double click would land on a button that has just taken the first's place.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.matches(".main, .remove")) event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  const { target: box, key } = event;
  if (typedAhead !== null && box === document.body && !event.ctrlKey && !event.metaKey) {
    if (key === "Backspace") typedAhead = typedAhead.slice(0, -1);
    if (key.length > 1) return;
    typedAhead += key;
    event.preventDefault();
  }
  // A box that looks like one line acts as one, until it is given more by pasting or Shift+Enter.
  if (key !== "Enter" || event.shiftKey || event.isComposing) return;
  if (!box.matches("textarea.line") || box.value.includes("\n")) return;
  event.preventDefault();
  box.form.querySelector("[type=submit]").click();
});

addEventListener("pageshow", () => {
  for (const status of document.querySelectorAll("[role=status]")) status.textContent = "";
});
