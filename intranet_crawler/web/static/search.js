// Completion, copying an address, and closing a filter's list. The pages work without any of it.

const PAUSE_MS = 120;

function offerCompletions(form) {
  const box = form.elements.q;
  const list = form.querySelector("[role=listbox]");
  let timer;
  let latest = 0; // answers to earlier requests are dropped
  let chosen = -1;

  function choose(number) {
    chosen = number;
    [...list.children].forEach((option, n) => option.setAttribute("aria-selected", n === chosen));
    box.setAttribute("aria-activedescendant", list.children[chosen]?.id ?? "");
  }

  function show(titles) {
    list.replaceChildren(...titles.map((title, n) => {
      const option = document.createElement("li");
      option.id = `${list.id}-${n}`;
      option.setAttribute("role", "option");
      option.textContent = title;
      return option;
    }));
    list.hidden = titles.length === 0;
    box.setAttribute("aria-expanded", !list.hidden);
    choose(-1);
  }

  function close() {
    clearTimeout(timer);
    latest += 1;
    show([]);
  }

  async function ask() {
    const number = ++latest;
    const asked = new URLSearchParams(new FormData(form)); // with the chosen filters
    asked.set("q", box.value.slice(0, 200));
    const url = `api/complete?${asked}`;
    const titles = await fetch(url).then((response) => response.json()).then((answer) => answer[1], () => []);
    if (number === latest) show(titles ?? []);
  }

  box.setAttribute("role", "combobox");
  box.setAttribute("aria-autocomplete", "list");
  box.setAttribute("aria-controls", list.id);
  box.addEventListener("blur", close);
  box.addEventListener("input", () => {
    choose(-1);
    clearTimeout(timer);
    timer = setTimeout(ask, PAUSE_MS);
  });
  box.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stops = list.children.length + 1; // the box itself is one
    if (step) choose(((chosen + 1 + step + stops) % stops) - 1);
    if (event.key === "Escape") close();
    if (step || event.key === "Escape") event.preventDefault();
    if (event.key === "Enter" && chosen >= 0) box.value = list.children[chosen].textContent;
  });
  // Before the box loses the focus, which closes the list.
  list.addEventListener("mousedown", (event) => {
    event.preventDefault();
    if (event.target === list) return;
    box.value = event.target.textContent;
    form.submit();
  });
  // After Back, a page comes from the browser's memory with the later query still in its box.
  addEventListener("pageshow", (event) => {
    if (event.persisted) form.reset();
    close();
  });
  close();
}

function offerToCopy(button) {
  button.hidden = false;
  button.addEventListener("click", () => {
    // navigator.clipboard exists only under HTTPS.
    getSelection().selectAllChildren(button.previousElementSibling);
    if (document.execCommand("copy")) button.textContent = button.dataset.done;
  });
}

function closeFilters(except) {
  for (const filter of document.querySelectorAll(".filters [open]")) filter.open = filter.contains(except);
}

document.querySelectorAll("form.completing").forEach(offerCompletions);
document.querySelectorAll("button.copy").forEach(offerToCopy);
addEventListener("click", (event) => closeFilters(event.target));
addEventListener("keydown", (event) => event.key === "Escape" && closeFilters(null));
