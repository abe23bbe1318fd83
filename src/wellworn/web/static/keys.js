// "/" goes to the search field, and the arrows walk from there through the results.
document.addEventListener("keydown", (event) => {
  const field = document.querySelector("#search input");
  const rows = [...document.querySelectorAll("#results li:not([hidden]) > a")];
  const place = rows.indexOf(event.target);
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;

  if (event.key === "/" && !event.target.matches("input, textarea, select")) {
    field.focus();
    field.select();
  } else if (event.key === "ArrowDown" && (event.target === field || place >= 0)) {
    rows[place + 1]?.focus();
  } else if (event.key === "ArrowUp" && place >= 0) {
    (rows[place - 1] ?? field).focus();
  } else if (event.key === "Escape" && place >= 0) {
    field.focus();
  } else if (event.key === "Escape" && event.target === field) {
    field.value = "";
    field.dispatchEvent(new Event("input", { bubbles: true }));
    field.blur();
  } else {
    return;
  }
  event.preventDefault();
});
