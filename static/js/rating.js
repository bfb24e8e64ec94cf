// Rates an answer up or down. After a poor one, it asks what was wrong.

const copyOf = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);

export function addRating(turn) {
  if (!turn.querySelector(":scope > .rating")) turn.append(copyOf("rating"));
}

export function handleRatings(transcript, showError) {
  async function send(bar, rating, comment = "") {
    const headers = { "X-CSRFToken": document.querySelector("[name=csrfmiddlewaretoken]").value };
    const body = new URLSearchParams({ rating, comment });
    const url = `/chats/runs/${bar.closest(".turn").dataset.run}/rate`;
    const response = await fetch(url, { method: "POST", headers, body, redirect: "manual" }).catch(() => null);
    showError(response?.ok ? "" : "The rating was not saved. Reload the page, and try again.");
    return response?.ok;
  }

  transcript.addEventListener("click", async ({ target }) => {
    const button = target.closest(".rating > button[value]");
    const bar = button?.parentElement;
    if (!button || button.ariaPressed === "true" || !(await send(bar, button.value))) return;
    for (const each of bar.querySelectorAll(":scope > button[value]")) each.ariaPressed = each === button;
    bar.querySelector("form, small")?.remove();
    if (button.value === "down") askWhy(bar);
  });

  function askWhy(bar) {
    const form = bar.appendChild(copyOf("rating-comment"));
    form.elements.comment.focus();
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      event.stopPropagation(); // The transcript takes any other form for a pause's.
      if (!(await send(bar, "down", form.elements.comment.value))) return;
      form.previousElementSibling.focus();
      form.replaceWith(Object.assign(document.createElement("small"), { textContent: "Thank you." }));
    });
  }
}
