/** Fetches the open scopes and has each laid out on its own, from the inside outwards. */
import { ApiError } from "../../api/client";
import { getScopes, type Item, isGroup, type Scope } from "../../api/graph";
import type { GraphProps } from "../state";
import { type Face, faceOf, HEADING } from "./face";
import type { Size } from "./geometry";
import { arrangeInWorker } from "./layout/client";
import type { Arrangement } from "./layout/types";

/** Between an open scope's frame and its contents. */
const INSET = 9;
export const CONTENT_TOP = HEADING + 5;
const KEPT_LAYOUTS = 1000;
const SCOPES_PER_REQUEST = 250;
/** How many scopes that are alone in their parent open along with it. */
const LONE_SCOPES = 8;

export interface Block extends Size {
  item: Item;
  face: Face;
  /** Of an open scope. */
  inside?: Sheet;
}

/** A scope laid out. */
export interface Sheet {
  scope: Scope;
  blocks: Block[];
  arrangement: Arrangement;
}

/** Holds what has been fetched and laid out of one drawing. */
export class Sheets {
  private readonly scopes = new Map<string, Scope>();
  private readonly faces = new Map<Item, Face>();
  private readonly layouts = new Map<string, Arrangement>();

  constructor(private readonly graph: GraphProps) {
    for (const scope of graph.outline.scopes) this.scopes.set(scope.id, scope);
  }

  async layOut(open: ReadonlySet<string>, signal: AbortSignal): Promise<Sheet> {
    // An old link can name scopes that are gone. Those still there are then fetched one by one.
    await this.fetch([...open], signal).catch((error) => {
      if (!(error instanceof ApiError)) throw error;
    });
    return this.sheet(this.graph.outline.root, open, signal);
  }

  /** The scope, and those inside it that would be all there is to see. */
  async withLoneScopes(id: string): Promise<string[]> {
    const ids = [id];
    for (const last of ids) {
      const [only, another] = (await this.scope(last)).items;
      if (only && !another && isGroup(only) && ids.length <= LONE_SCOPES) ids.push(only.id);
    }
    return ids;
  }

  private async fetch(ids: string[], signal?: AbortSignal): Promise<void> {
    const wanted = ids.filter((id) => !this.scopes.has(id));
    while (wanted.length > 0) {
      const fetched = await getScopes(
        this.graph.query,
        wanted.splice(0, SCOPES_PER_REQUEST),
        signal,
      );
      for (const scope of fetched) this.scopes.set(scope.id, scope);
    }
  }

  private async scope(id: string, signal?: AbortSignal): Promise<Scope> {
    await this.fetch([id], signal);
    return this.scopes.get(id) ?? { id, items: [], edges: [] };
  }

  private folded(item: Item): Block {
    const face = this.faces.get(item) ?? faceOf(item, false);
    this.faces.set(item, face);
    return { item, face, width: face.width, height: face.height };
  }

  private async sheet(id: string, open: ReadonlySet<string>, signal: AbortSignal): Promise<Sheet> {
    const scope = await this.scope(id, signal);
    const blocks = await Promise.all(
      scope.items.map(async (item) =>
        isGroup(item) && open.has(item.id)
          ? framed(item, await this.sheet(item.id, open, signal))
          : this.folded(item),
      ),
    );
    signal.throwIfAborted();
    const key = [id, ...blocks.map(({ width, height }) => `${width}x${height}`)].join();
    const arrangement = this.layouts.get(key) ?? (await arrange(scope, blocks));
    if (this.layouts.size >= KEPT_LAYOUTS) this.layouts.clear();
    this.layouts.set(key, arrangement);
    return { scope, blocks, arrangement };
  }
}

function framed(item: Item, inside: Sheet): Block {
  const face = faceOf(item, true);
  const { width, height } = inside.arrangement;
  return {
    item,
    face,
    inside,
    width: Math.max(face.width, width + 2 * INSET),
    height: CONTENT_TOP + height + INSET,
  };
}

function arrange(scope: Scope, blocks: Block[]): Promise<Arrangement> {
  const places = new Map(scope.items.map(({ id }, place) => [id, place]));
  const place = (id: string) => places.get(id) ?? -1;
  return arrangeInWorker({
    blocks: blocks.map(({ width, height, item }) => ({
      width,
      height,
      aside: item.kind === "phase",
    })),
    links: scope.edges.map(({ from, to }) => ({ from: place(from), to: place(to) })),
  });
}
