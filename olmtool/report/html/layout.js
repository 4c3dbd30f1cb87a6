// Places releases and edges, newest at the top. Gives {width, height, nodes: [{x, y}],
// edges: [{points, badge}]}, in the order of the input; a node's point is its centre.

const BADGE = 22;
const MARGIN = 16;
// Beyond these a layered drawing is too wide to read, or takes dagre many seconds: it makes a
// hidden node for each row that an edge crosses.
const MOST_EDGES_TO_A_RELEASE = 5;
const MOST_ROWS_CROSSED = 500;

function layOut(sizes, edges) {
  const arriving = sizes.map(() => 0);
  for (const edge of edges) arriving[edge.target] += 1;
  const crossed = edges.reduce((sum, edge) => sum + Math.abs(edge.target - edge.source), 0);
  const sources = new Set(edges.map((edge) => edge.source));
  const isSparse = crossed <= MOST_ROWS_CROSSED
    && Math.max(sizes.length - sources.size, ...arriving) <= MOST_EDGES_TO_A_RELEASE;
  return isSparse ? layers(sizes, edges) : ladder(sizes, edges);
}

function layers(sizes, edges) {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: "BT", ranksep: 30, nodesep: 24, marginx: MARGIN, marginy: MARGIN });
  sizes.forEach((size, place) => graph.setNode(`n${place}`, { ...size }));
  const ends = edges.map((edge) => [`n${edge.source}`, `n${edge.target}`]);
  for (const pair of ends) graph.setEdge(...pair, { width: BADGE, height: BADGE, labelpos: "c" });
  dagre.layout(graph);
  return {
    width: graph.graph().width,
    height: graph.graph().height,
    nodes: sizes.map((_, place) => graph.node(`n${place}`)),
    edges: ends.map((pair) => graph.edge(...pair)).map(
      ({ points, x, y }) => ({ points, badge: { x, y } })),
  };
}

// One release a row. The edges to one release share a rail, and each has its badge in the row
// of its source, so a skip range over 200 releases takes the width of one line.
function ladder(sizes, edges) {
  const column = Math.max(...sizes.map((size) => size.width));
  const isStep = (edge) => edge.target === edge.source + 1;
  const stepped = new Set(edges.filter(isStep).map((edge) => edge.target));
  const nodes = [];
  let bottom = MARGIN;
  for (let place = sizes.length - 1; place >= 0; place -= 1) {
    nodes[place] = { x: MARGIN + column / 2, y: bottom + sizes[place].height / 2 };
    bottom += sizes[place].height + (stepped.has(place) ? BADGE + 26 : 8);
  }
  const rails = railsOf(edges.filter((edge) => !isStep(edge)));
  const railX = (rail) => MARGIN + column + (rail + 1) * (BADGE + 8);
  const beside = (place, dx, dy) => ({
    x: nodes[place].x + (dx * sizes[place].width) / 2,
    y: nodes[place].y + (dy * sizes[place].height) / 2,
  });
  const route = (edge) => {
    if (isStep(edge)) {
      const [from, to] = [beside(edge.source, 0, -1), beside(edge.target, 0, 1)];
      return { points: [from, to], badge: { x: from.x, y: (from.y + to.y) / 2 + 4 } };
    }
    const [from, to] = [beside(edge.source, 1, -0.4), beside(edge.target, 1, 0.6)];
    const x = railX(rails.get(edge.target));
    return { points: [from, { x, y: from.y }, { x, y: to.y }, to], badge: { x, y: from.y } };
  };
  const width = railX(Math.max(-1, ...rails.values())) + BADGE;
  return { width, height: bottom + MARGIN, nodes, edges: edges.map(route) };
}

// For each target the innermost rail that is free along its rows; short ones choose first.
function railsOf(edges) {
  const spans = new Map();
  for (const { source, target } of edges) {
    const [low, high] = spans.get(target) ?? [target, target];
    spans.set(target, [Math.min(low, source), Math.max(high, source)]);
  }
  const length = ([, [low, high]]) => high - low;
  const taken = [];
  const rails = new Map();
  for (const [target, [low, high]] of [...spans].sort((a, b) => length(a) - length(b))) {
    let rail = taken.findIndex((used) => used.every(([from, to]) => to < low || high < from));
    if (rail < 0) rail = taken.push([]) - 1;
    taken[rail].push([low, high]);
    rails.set(target, rail);
  }
  return rails;
}
