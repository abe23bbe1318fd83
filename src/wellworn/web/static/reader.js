// Search as you type, on any page. The page is set aside meanwhile, with whatever was typed into it.
const form = document.querySelector("#search");
const opened = { main: document.querySelector("main"), title: document.title, path: location.pathname };
let timer, request;

// While the typing goes on, the server goes by words alone, which is quicker than by meaning.
async function search(isTyping) {
  const isAway = location.pathname !== opened.path;
  if (!form.elements.q.value.trim() && opened.path !== "/search") return isAway && history.back();

  const address = `/search?${new URLSearchParams([...new FormData(form)].filter(([, value]) => value))}`;
  request = new AbortController();
  let page;
  try {
    const response = await fetch(isTyping ? `${address}&typing=1` : address, { signal: request.signal });
    page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch (error) {
    if (error.name === "AbortError") return;
  }
  // The server has gone, or the sign-in has ended, and the browser's own page says which.
  if (!page?.querySelector("#results")) return location.assign(address);

  // Someone who has begun to choose a result must not have it taken away.
  if (document.activeElement.closest("#results")) return;

  history[location.pathname === "/search" ? "replaceState" : "pushState"](null, "", address);
  const part = document.querySelector("#results") ? "#results" : "main";
  document.querySelector(part).replaceWith(page.querySelector(part));
  document.title = page.title;
  if (!isTyping) return;
  scrollTo(0, 0);
  timer = setTimeout(search, 350, false);
}

document.addEventListener("input", (event) => {
  if (event.target.form !== form) return;
  clearTimeout(timer);
  request?.abort();
  timer = setTimeout(search, 100, event.target === form.elements.q);
});

addEventListener("popstate", () => {
  clearTimeout(timer);
  request?.abort();
  if (location.pathname !== opened.path) return location.reload();
  if (opened.main.isConnected) return;
  document.querySelector("main").replaceWith(opened.main);
  document.title = opened.title;
  form.elements.q.value = "";
});

document.querySelector("textarea")?.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
});

const sections = document.querySelector(".bar nav");
sections.scrollLeft = (sections.querySelector("[aria-current]")?.offsetLeft ?? 0) - sections.clientWidth / 2;
