// Takes a dropped file, and refuses one that is too large before it is sent.

const upload = document.getElementById("upload");
if (upload) {
  const input = upload.elements.file;
  const fault = upload.querySelector("[role=alert]");
  const refuse = (text) => Object.assign(fault, { textContent: text, hidden: !text });
  const show = (busy) => {
    Object.assign(upload.querySelector("button"), { disabled: busy, textContent: busy ? "Uploading…" : "Preview" });
  };

  upload.addEventListener("submit", (event) => {
    const isTooLarge = input.files[0].size > Number(upload.dataset.limit);
    refuse(isTooLarge ? upload.dataset.tooLarge : "");
    if (isTooLarge) event.preventDefault();
    else show(true);
  });
  upload.addEventListener("dragover", (event) => {
    event.preventDefault();
    upload.classList.add("over");
  });
  upload.addEventListener("dragleave", () => upload.classList.remove("over"));
  upload.addEventListener("drop", (event) => {
    event.preventDefault();
    upload.classList.remove("over");
    if (event.dataTransfer.files.length !== 1) return refuse("Drop one file at a time.");
    input.files = event.dataTransfer.files;
    upload.requestSubmit();
  });
  addEventListener("pageshow", () => show(false));
}
