// The controls around the graph: which graph, whose path, and the hop that is open.

const byId = (id) => document.getElementById(id);
const drawings = JSON.parse(byId("drawings").textContent);
const articles = document.querySelectorAll("#findings article");
const ANSWERS = { yes: "safe", no: "breaks", unknown: "undecided" };
const state = { drawing: null, shapes: null, open: null, buttons: new Map() };

const chosenOlm = () => byId("olm").value;
const chosenStart = () => (byId("start").value === "" ? null : Number(byId("start").value));
const hopsWith = (drawing, verdict, olm) =>
  drawing.edges.filter((edge) => verdictOf(edge, olm) === verdict).reverse();
const chip = (verdict, words = VERDICTS[verdict].word) =>
  html("span", { class: `chip ${verdict}` },
    html("i", { "aria-hidden": true }, VERDICTS[verdict].sign), words);

function setOptions(id, options) {
  byId(id).replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  byId(id).parentElement.hidden = id !== "drawing" && options.length < 2;
}

// The edges up to where the user stays, or to the one that closes a loop.
function pathFrom(start, lane) {
  const path = new Set();
  for (let at = start; lane[at].to !== null; at = lane[at].to) {
    const edge = state.drawing.edges.find((e) => e.source === at && e.target === lane[at].to);
    if (path.has(edge)) break;
    path.add(edge);
  }
  return [...path];
}

function showDrawing() {
  const drawing = drawings[byId("drawing").value];
  const lanes = Object.values(drawing.lanes);
  const starts = drawing.nodes.map((node, place) => [place, node.label])
    .filter(([place]) => lanes.some((lane) => place in lane));
  const olms = new Set([...Object.keys(drawing.lanes), ...drawing.edges.flatMap((e) => e.takenBy)]);
  const names = [...olms].sort();
  const olm = chosenOlm();
  setOptions("start", [["", "any"], ...starts.reverse()]);
  setOptions("olm", [["", names.join(" and ")], ...names.map((name) => [name, name])]);
  byId("start").value = drawing.start ?? "";
  byId("olm").value = olms.has(olm) ? olm : "";
  byId("ranges").hidden = !drawing.rangesLeftOut;
  state.drawing = drawing;
  state.open = null;
  showGraph();
}

function showGraph() {
  const olm = chosenOlm();
  state.shapes = drawGraph(state.drawing, olm, { onRelease: toggleStart, onHop: openHop });
  byId("graph").replaceChildren(state.shapes.picture);
  byId("legend").replaceChildren(...Object.entries(VERDICTS).map(([verdict, { word }]) =>
    chip(verdict, `${word}: ${hopsWith(state.drawing, verdict, olm).length}`)));
  showRoutes();
  scrollToChoice();
}

function toggleStart(place) {
  // A release that only an edge names is no option, which also leaves the value empty.
  byId("start").value = chosenStart() === place ? "" : place;
  if (byId("start").selectedIndex < 0) byId("start").value = "";
  showRoutes();
}

function hopButton(edge, olm) {
  const button = html("button", { type: "button" },
    chip(verdictOf(edge, olm)), html("span", {}, hopName(state.drawing, edge)));
  button.addEventListener("click", () => {
    openHop(edge);
    scrollGraphTo(state.shapes.badges.get(edge));
  });
  state.buttons.set(button, edge);
  return html("li", {}, button);
}

// Lists the paths from the installed version, or else every hop, and opens the worst of them.
function showRoutes() {
  const [start, olm, { drawing }] = [chosenStart(), chosenOlm(), state];
  state.buttons = new Map();
  byId("routes-title").textContent =
    start === null ? "Hops, worst first" : `From ${drawing.nodes[start].label}`;
  const list = html("div", {}, ...(start === null ? allHops(olm) : paths(start, olm)));
  addKeyboard(list, [...state.buttons.keys()]);
  byId("routes-list").replaceChildren(list);
  const listed = [...state.buttons.values()];
  markPath(start, new Set(listed));
  const rank = (edge) => LOOKS.indexOf(verdictOf(edge, olm));
  openHop(listed.includes(state.open) ? state.open : listed.sort((a, b) => rank(a) - rank(b))[0]);
}

function allHops(olm) {
  const hops = Object.keys(VERDICTS).flatMap((verdict) => hopsWith(state.drawing, verdict, olm));
  if (!hops.length) return [html("p", {}, "Nobody upgrades in this graph.")];
  return [html("ul", {}, ...hops.map((edge) => hopButton(edge, olm)))];
}

function paths(start, olm) {
  return Object.entries(state.drawing.lanes)
    .filter(([name, lane]) => (!olm || name === olm) && start in lane)
    .flatMap(([name, lane]) => [
      html("h3", {}, `OLM ${name}`),
      html("p", { class: lane[start].arrives ? "ending" : "ending error" }, lane[start].ending),
      html("ol", {}, ...pathFrom(start, lane).map((edge) => hopButton(edge, name))),
    ]);
}

function markPath(start, path) {
  const { releases, lines, badges, picture } = state.shapes;
  const passed = new Set([start, ...[...path].map((edge) => edge.target)]);
  releases.forEach((shape, place) => {
    shape.classList.toggle("aside", start !== null && !passed.has(place));
    shape.setAttribute("aria-pressed", place === start);
  });
  for (const [edge, shape] of [...lines, ...badges]) {
    shape.classList.toggle("aside", start !== null && !path.has(edge));
  }
  // Lines that share a rail with the path must not cover it.
  const firstAfterLines = picture.children[lines.size];
  for (const [edge, line] of lines) if (path.has(edge)) firstAfterLines.before(line);
}

function openHop(edge) {
  state.open = edge;
  for (const [each, badge] of state.shapes.badges) badge.setAttribute("aria-current", each === edge);
  for (const [button, each] of state.buttons) button.setAttribute("aria-current", each === edge);
  byId("hop").replaceChildren(...(edge ? hopDetails(edge) : [html("p", {}, "No hop to show.")]));
  byId("hop").scrollTop = 0;
}

function hopDetails(edge) {
  const verdict = verdictOf(edge, chosenOlm());
  const how = edge.kinds.length ? ` (${edge.kinds.join(", ")})` : "";
  const rows = edge.answers.map(([question, answer]) => html("tr", {},
    html("th", { scope: "row" }, question),
    html("td", {}, answer ? chip(ANSWERS[answer], answer) : chip("unchecked"))));
  const notes = [];
  if (edge.answers.some(([, answer]) => answer === "unknown")) {
    notes.push("An answer is unknown where a check was skipped or could not decide.");
  }
  if (!edge.findings.length && !edge.nearby.length) {
    notes.push(["breaks", "refused"].includes(verdict)
      ? "The finding behind this verdict is not among those reported: its rule is off for this "
        + "target, or it is waived, in the baseline or already published."
      : "No findings on this hop.");
  }
  return [
    html("h2", {}, `${hopName(state.drawing, edge)} `, chip(verdict)),
    html("p", { class: "quiet" }, `Under OLM ${edge.takenBy.join(" and ")}${how}`),
    html("table", {}, ...rows),
    ...notes.map((note) => html("p", { class: "quiet" }, note)),
    ...copiesOf(edge.findings),
    ...(edge.nearby.length ? [nearbyFindings(edge, verdict)] : []),
  ];
}

const copiesOf = (places) => places.map((place) => articles[place].cloneNode(true));

function nearbyFindings(edge, verdict) {
  const target = state.drawing.nodes[edge.target].label;
  const isOpen = verdict !== "safe" && !edge.findings.length;
  return html("details", isOpen ? { open: "" } : {},
    html("summary", {}, `Findings on other hops to ${target} (${edge.nearby.length})`),
    html("p", { class: "quiet" }, "What several hops share is reported once, and names them."),
    ...copiesOf(edge.nearby));
}

function scrollToChoice() {
  const { releases, badges } = state.shapes;
  scrollGraphTo(releases[chosenStart()] ?? badges.get(state.open));
}

// Not scrollIntoView, which would move the page as well.
function scrollGraphTo(shape) {
  if (!shape) return;
  const [pane, { x, y, width }] = [byId("graph"), shape.getBBox()];
  pane.scrollTo(x + (width - pane.clientWidth) / 2, y - pane.clientHeight / 2);
}

function startExplorer() {
  const breaks = drawings.map((drawing) => hopsWith(drawing, "breaks", "").length);
  setOptions("drawing", drawings.map(({ title }, place) =>
    [place, breaks[place] ? `${title}: ${breaks[place]} breaking` : title]));
  const interest = drawings.map((drawing, place) => (breaks[place] ? 2 : 0) + drawing.isDefault);
  byId("drawing").value = interest.indexOf(Math.max(...interest));
  byId("drawing").addEventListener("change", showDrawing);
  byId("olm").addEventListener("change", showGraph);
  byId("start").addEventListener("change", () => {
    showRoutes();
    scrollToChoice();
  });
  byId("explorer").hidden = false;
  showDrawing();
}

startExplorer();
