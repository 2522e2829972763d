// Everything works without this script. It saves page loads, and shows that a tool is running.

const EDITS = ["..add", "..remove", "..unfold"];

// Swap in the server's new form, so that the scroll position and typed passwords stay.
async function edit(form, button) {
  const entries = new URLSearchParams(new FormData(form, button));
  const controls = [...form.querySelectorAll("input, select, textarea, button")];
  const enabled = controls.filter((control) => !control.disabled);
  for (const control of enabled) control.disabled = true;
  let fresh;
  try {
    const response = await fetch(form.getAttribute("action"), { method: "POST", body: entries });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    fresh = response.ok && page.querySelector("form#form");
  } catch {}
  if (!fresh) {
    // An ordinary post lets the browser show what went wrong.
    for (const control of enabled) control.disabled = false;
    button.dataset.plain = "true";
    return button.click();
  }
  for (const note of fresh.querySelectorAll(".again")) {
    const secret = note.closest(".field").querySelector("input, textarea");
    secret.value = entries.get(secret.name);
    note.remove();
  }
  form.replaceWith(fresh);
  document.querySelector(".failed")?.remove();
  fresh.querySelector("[autofocus]")?.focus();
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  if (!EDITS.includes(button?.name)) {
    if (button?.value !== "no") form.querySelector("[role=status]").textContent = "Running…";
  } else if (!button.dataset.plain) {
    event.preventDefault();
    edit(form, button);
  }
});

// After a quick tool, the second half of a double click would land on the next page's button.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.matches("button.main")) event.preventDefault();
});

// A box that looks like one line acts as one, until it is given more by pasting or Shift+Enter.
document.addEventListener("keydown", (event) => {
  const box = event.target;
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  if (!box.matches("textarea.line") || box.value.includes("\n")) return;
  event.preventDefault();
  box.form.querySelector("[type=submit]").click();
});

addEventListener("pageshow", () => {
  for (const status of document.querySelectorAll("[role=status]")) status.textContent = "";
});
