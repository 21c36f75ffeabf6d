// The script of the sign-up page. The link's secret follows the # in the address, so no server logs it.

// Copy the secret into the form, and hide its field. It stays in the address, so that a reload works.
function fillSignupSecret() {
  const form = document.getElementById("signup");
  if (!form || !location.hash) return;
  form.elements.secret.value = location.hash.slice(1);
  form.elements.secret.closest("label").hidden = true;
}

addEventListener("hashchange", fillSignupSecret);
fillSignupSecret();
