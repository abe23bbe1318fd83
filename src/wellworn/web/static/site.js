// Search in the exported site. `texts`, from texts.js, has the title and the text of each row in the list.
const field = document.querySelector("#search input");
const list = document.querySelector("#results");
const tally = document.querySelector("[role=status]");
const whole = tally.textContent;

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("ß", "ss");
const entries = [...list.children].map((row, place) => ({ row, texts: texts[place].map(folded) }));

function search() {
  const words = folded(field.value).split(/\s+/).filter(Boolean);
  const inTitle = (entry) => words.filter((word) => entry.texts[0].includes(word)).length;
  const found = entries.filter((entry) => words.every((word) => entry.texts.some((text) => text.includes(word))));
  list.replaceChildren(...found.sort((a, b) => inTitle(b) - inTitle(a)).map((entry) => entry.row));
  tally.textContent = words.length ? `${found.length} of ${whole}` : whole;
}

field.value = new URLSearchParams(location.search).get("q") ?? "";
field.addEventListener("input", search);
if (field.value) {
  field.focus();
  search();
}
