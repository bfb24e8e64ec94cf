// On every page: keeps a tab in its own workspace, asks before a form with `data-confirm` is sent,
// and sends a form once.

const { workspace } = document.querySelector(".shell")?.dataset ?? {};
if (workspace) {
  // The server reads it from the address that each link, form and request comes from.
  const url = new URL(location.href);
  url.searchParams.set("workspace", workspace);
  history.replaceState(history.state, "", url);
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
