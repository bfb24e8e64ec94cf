// Keeps each line's total in step with its quantity, and keeps unsaved quantities from being lost.

for (const input of document.querySelectorAll(".ordering input[data-unit-cost]")) {
  const money = new Intl.NumberFormat("en", { style: "currency", currency: input.form.dataset.currency });
  const total = input.closest("tr").querySelector(".line-total");
  input.addEventListener("input", () => {
    total.textContent = input.validity.valid ? money.format(input.value * input.dataset.unitCost) : "—";
  });
}

const unsaved = document.getElementById("unsaved");
for (const link of document.querySelectorAll("a[data-needs-saving]")) {
  link.addEventListener("click", (event) => {
    const form = unsaved.closest("form");
    unsaved.hidden = [...form.querySelectorAll("input")].every((x) => x.value === x.defaultValue);
    if (unsaved.hidden) return;
    event.preventDefault();
    form.querySelector("button").focus();
  });
}
