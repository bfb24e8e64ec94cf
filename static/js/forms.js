// On every page: keeps a tab in its own workspace, asks before a form with `data-confirm` is sent,
// and sends a form once.

const { workspace } = document.querySelector(".shell")?.dataset ?? {};

// The server reads it from the address that each link, form and request comes from.
function nameWorkspace() {
  const url = new URL(location.href);
  url.searchParams.set("workspace", workspace);
  history.replaceState(history.state, "", url);
}

if (workspace) {
  nameWorkspace();
  document.addEventListener("htmx:replacedInHistory", nameWorkspace);
}

const REPEAT_MS = 5000; // A download leaves the page as it is, so the form must work again.
let sent = new WeakMap();

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  const isRepeat = Date.now() - sent.get(form) < REPEAT_MS;
  if (isRepeat || (form.dataset.confirm && !confirm(form.dataset.confirm))) event.preventDefault();
  else sent.set(form, Date.now());
});
addEventListener("pageshow", () => (sent = new WeakMap()));
