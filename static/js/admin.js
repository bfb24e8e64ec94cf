// The box above a list ticks every row, and an open filter closes at a click elsewhere.

document.getElementById("action-toggle")?.addEventListener("change", ({ target }) => {
  for (const box of target.form.querySelectorAll("[name=_selected_action]")) box.checked = target.checked;
});

document.addEventListener("click", ({ target }) => {
  for (const filter of document.querySelectorAll(".filter[open]")) filter.open = filter.contains(target);
});
