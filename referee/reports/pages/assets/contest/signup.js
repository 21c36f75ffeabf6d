// The script of the sign-up page. The link's secret follows the # in the address, so no server logs it.

// Copy the secret into the form, and hide its field. It stays in the address, so that a reload works.
function fillSignupSecret() {
  const form = document.getElementById("signup");
  if (!form || !location.hash) return;
  form.elements.secret.value = location.hash.slice(1);
  form.elements.secret.closest("label").hidden = true;
}

// Offer to copy the new sign-in link. Browsers allow that only on https and on the same computer.
function offerToCopy() {
  const button = document.getElementById("copy");
  if (!button || !navigator.clipboard) return;
  button.hidden = false;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById("own-link").textContent);
    button.textContent = "Copied. Now paste it somewhere safe.";
  });
}

offerToCopy();
addEventListener("hashchange", fillSignupSecret);
fillSignupSecret();
