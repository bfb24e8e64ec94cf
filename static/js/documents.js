// Shows that an upload is being read.

const upload = document.getElementById("upload");
if (upload) {
  const show = (busy) => {
    Object.assign(upload.querySelector("button"), { disabled: busy, textContent: busy ? "Reading…" : "Upload" });
  };
  upload.addEventListener("submit", () => show(true));
  addEventListener("pageshow", () => show(false));
}
