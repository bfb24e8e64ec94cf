// Copies a secret that is shown once.

const secret = document.getElementById("secret");
if (secret) {
  history.replaceState(null, "", location.href); // Or a reload would make another.
  const button = document.getElementById("copy");
  button.addEventListener("click", async () => {
    secret.select();
    try {
      await navigator.clipboard.writeText(secret.value);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Copy it by hand";
    }
  });
}
