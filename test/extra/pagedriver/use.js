// Runs in the page. Each use starts from a search that finds nothing, and ends when its answer is in the document.

const textOf = (selector) => document.querySelector(selector)?.textContent ?? "";

function until(selector) {
  return new Promise((resolve) => {
    const observer = new MutationObserver(check);
    function check() {
      if (!document.querySelector(selector)) return;
      observer.disconnect();
      resolve(undefined);
    }
    observer.observe(document, { childList: true, subtree: true });
    check();
  });
}

async function show(fragment, selector, container) {
  location.hash = "?q=skill:none";
  await until("main:not(:has(#agent article)) #results .empty strong");
  const began = performance.now();
  location.hash = fragment;
  await until(selector);
  return { answer: textOf(container), millis: performance.now() - began };
}

const search = (q) => show(`?${new URLSearchParams({ q })}`, "#results .rows", "#results");

const uses = {
  find: ({ sample }) => search(`tag:"${sample.tag}"`),
  search: ({ sample }) => search(sample.text),
  get: ({ sample }) => show(`${sample.id}?q=skill:none`, "#agent .instances", "#agent"),
  async tags() {
    const list = document.querySelector("#tags");
    location.hash = "";
    await until("#results .rows");
    list.replaceChildren();
    const began = performance.now();
    list.closest("details").open = true;
    await until("#tags a");
    const millis = performance.now() - began;
    list.closest("details").open = false;
    await new Promise((resolve) => list.closest("details").addEventListener("toggle", resolve, { once: true }));
    return { answer: list.textContent, millis };
  },
  async open() {
    await until("#results .rows");
    return { answer: textOf("#results"), millis: performance.now() };
  },
  async openBare({ url }) {
    await uses.bare({ url });
    return { answer: "shown", millis: performance.now() };
  },
  async bare({ url }) {
    const began = performance.now();
    document.body.textContent = await (await fetch(url, { cache: "no-store" })).text();
    return { answer: "shown", millis: performance.now() - began };
  },
};

// biome-ignore lint/correctness/noUnusedVariables: main.go calls it.
async function use(request) {
  return JSON.stringify(await uses[request.feature](request));
}
