// htmx says nothing when a request fails, so a button would seem to be dead.

const toast = document.getElementById("failure");
let timer;

function show(text) {
  toast.textContent = text;
  toast.hidden = false;
  clearTimeout(timer);
  timer = setTimeout(() => (toast.hidden = true), 8000);
}

document.addEventListener("htmx:sendError", () => show("The server cannot be reached. Try again."));
document.addEventListener("htmx:responseError", () => show("That did not work. Reload the page and try again."));
