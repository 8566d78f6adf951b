// Puts the page together. The files in this folder are joined into one module, in the order of their names.

/** The system's theme, until the button says otherwise. */
function offerThemes() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const toggle = document.getElementById("theme");
  const root = document.documentElement;
  const use = (isDark) => {
    root.classList.toggle("dark", isDark);
    toggle.textContent = isDark ? "Light" : "Dark";
    toggle.setAttribute("aria-label", `${toggle.textContent} theme`);
  };
  system.addEventListener("change", () => use(system.matches));
  toggle.addEventListener("click", () => use(!root.classList.contains("dark")));
  use(system.matches);
}

function showReport() {
  offerThemes();
  document.title = `${sheets.run.at(0, "name")} · flagsweep`;
  const ofRows = { "Heat maps": mapsSection, "In detail": outputSection, Causes: causesSection, Table: tableSection };
  const hasTrace = sheets.trace.rows > 0 || sheets.trace_state.at(0, "problem") !== null;
  const makers = {
    ...(hasTrace && results.rows + sheets.search.rows === 0 ? {} : { Answer: answerSection }),
    ...(sheets.search.rows > 0 ? { "Worst inputs": searchSection } : {}),
    ...(hasTrace ? { "By line": traceSection } : {}),
    ...(results.rows > 0 ? ofRows : {}),
    Environment: environmentSection,
  };
  const sections = Object.entries(makers).map(([name, make]) => ({ name, node: make() }));
  fill(document.querySelector("main"), sections.map(({ node }) => node));
  fill(document.getElementById("links"), sections.map(({ name, node }) => el("a", { href: `#${node.id}` }, name)));
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
}
