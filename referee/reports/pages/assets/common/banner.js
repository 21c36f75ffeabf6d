// The banner at the foot of a page.

function complain(problem) {
  const trouble = document.getElementById("trouble");
  trouble.textContent = problem;
  trouble.hidden = !problem;
}
