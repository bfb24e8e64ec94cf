// Asks before a document is deleted, and shows that an upload is being read.

for (const form of document.querySelectorAll("form[data-confirm]")) {
  form.addEventListener("submit", (event) => {
    if (!confirm(form.dataset.confirm)) event.preventDefault();
  });
}

const upload = document.getElementById("upload");
if (upload) {
  const show = (busy) => {
    Object.assign(upload.querySelector("button"), { disabled: busy, textContent: busy ? "Reading…" : "Upload" });
  };
  upload.addEventListener("submit", () => show(true));
  addEventListener("pageshow", () => show(false));
}
