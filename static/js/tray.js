// The files that will go with the next message: chosen, pasted or dropped.

export class Tray {
  files = [];

  // `refuse(reason)` shows why a file was not taken, and clears that when given "".
  constructor(form, refuse) {
    Object.assign(this, { refuse, input: form.querySelector("#files"), list: form.querySelector("#tray") });
    this.button = form.querySelector("#attach");
    this.button.addEventListener("click", () => this.input.click());
    this.input.addEventListener("change", () => {
      this.#add([...this.input.files]);
      this.input.value = "";
    });
    form.addEventListener("paste", (event) => {
      const { files, types } = event.clipboardData;
      // Cells that are copied from a spreadsheet come as text and as a picture of it.
      if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
      event.preventDefault();
      this.#add([...files]);
    });
    for (const name of ["dragover", "drop"]) {
      document.addEventListener(name, (event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        event.preventDefault();
        if (name === "drop") this.#add([...event.dataTransfer.files]);
      });
    }
  }

  remove(files) {
    this.files = this.files.filter((file) => !files.includes(file));
    this.#show();
  }

  #add(files) {
    const faults = [];
    for (const file of files) {
      const fault = this.#faultOf(file);
      if (fault) faults.push(fault);
      else this.files = [...this.files, file];
    }
    this.refuse([...new Set(faults)].join(" "));
    this.#show();
  }

  // Only to save the wait. The server judges a file by its content.
  #faultOf(file) {
    const { most, megabytes } = this.input.dataset;
    if (file.type && !this.input.accept.split(",").includes(file.type)) {
      return `“${file.name}” cannot be attached: it is no PNG, JPEG, GIF, WebP or PDF.`;
    }
    if (file.size > megabytes * 2 ** 20) return `“${file.name}” is over the limit of ${megabytes} MB for a file.`;
    return this.files.length < most ? "" : `A message can have ${most} files.`;
  }

  #show() {
    const chips = this.files.map((file) => {
      const chip = document.getElementById("chip").content.cloneNode(true);
      chip.querySelector("bdi").textContent = file.name;
      const button = chip.querySelector("button");
      button.ariaLabel = `Remove ${file.name}`;
      button.addEventListener("click", () => {
        this.remove([file]);
        this.button.focus();
      });
      return chip;
    });
    this.list.replaceChildren(...chips);
    this.list.hidden = !chips.length;
  }
}
