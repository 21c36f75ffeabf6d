// The banner at the foot of a page, which tells the reader when the page could not be updated.

// Shows `message` in the banner. An empty message hides the banner.
function showBanner(message) {
  const banner = document.getElementById("trouble");
  banner.textContent = message;
  banner.hidden = !message;
}
