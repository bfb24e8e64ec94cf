// Offers the browser's time zone to someone who has chosen none, if its clock reads differently.

const offer = document.getElementById("zone-offer");
const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
const now = new Date();
const clockIn = (timeZone) => now.toLocaleString("en", { timeZone });

if (clockIn(own) !== clockIn(offer.dataset.zone)) {
  offer.querySelector("strong").textContent = offer.querySelector("button").value = own;
  offer.hidden = false;
}
