import { Graph, layout } from "@dagrejs/dagre";
import type { Point } from "../geometry";
import { COLUMN_GAP, LANE_GAP, type Vertex } from "./types";

/** Sets rows, `x` and lanes. The better layout, but too slow for hundreds of blocks. */
export function placeWithDagre(vertices: Vertex[]): void {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({ nodesep: COLUMN_GAP, edgesep: LANE_GAP });
  const name = (vertex: Vertex) => `v${vertex.index}`;
  const arcs = vertices.flatMap((vertex) => vertex.outs);
  for (const vertex of vertices) graph.setNode(name(vertex), { width: vertex.width, height: 10 });
  for (const arc of arcs) graph.setEdge(name(arc.tail), name(arc.head), {}, `a${arc.index}`);
  layout(graph);

  const middle = (vertex: Vertex): Point => graph.node(name(vertex));
  const levels = [...new Set(vertices.map((vertex) => middle(vertex).y))].sort((a, b) => a - b);
  for (const vertex of vertices) {
    vertex.x = middle(vertex).x;
    vertex.row = levels.indexOf(middle(vertex).y);
  }
  for (const arc of arcs) {
    const points: Point[] = graph.edge(name(arc.tail), name(arc.head), `a${arc.index}`).points;
    arc.lanes = points.filter(({ y }) => levels.includes(y)).map(({ x }) => x);
  }
}
