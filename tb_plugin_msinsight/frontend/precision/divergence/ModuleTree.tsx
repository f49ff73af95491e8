// biome-ignore-all lint/a11y/useFocusableInteractive: the tree holds the focus for its rows.
// biome-ignore-all lint/a11y/useKeyWithClickEvents: the tree handles the keys for its rows.
import { useEffect, useRef } from "preact/hooks";
import type { EntryRow, Shown } from "../../api/divergence";
import type { PrecisionQuery } from "../../api/precision";
import { useVirtualRows } from "../../hooks";
import { useRowCursor } from "../../hooks/useRowCursor";
import { formatInteger } from "../../lib/format";
import { enumCodec, stringCodec, urlSignal } from "../../state/url";
import { t } from "../../strings";
import { FilterBox, Icon, Notice, Select } from "../../widgets";
import { chosenEntry } from "../state";
import { formatError, Mark, STATUSES, StatusLabel } from "./parts";
import { type Line, useLevels } from "./useLevels";

const [ROW_HEIGHT, INDENT] = [26, 16];
const SHOWN: Shown[] = ["all", "differing", "origins", "unmatched"];
const filter = urlSignal("entryFilter", "", stringCodec);
const shown = urlSignal<Shown>("entriesShown", "all", enumCodec(SHOWN));

export function ModuleTree(props: { query: PrecisionQuery; state: string; chosen: string }) {
  const { query, state, chosen } = props;
  const words = t.divergence;
  const { lines, setOpen, revealed, matches, error } = useLevels(
    { ...query, filter: filter.value.trim(), show: shown.value },
    state,
    chosen,
  );
  const scroller = useRef<HTMLDivElement>(null);
  const view = useVirtualRows(scroller, lines.length, ROW_HEIGHT);
  const isChosen = ({ row }: Line) => row.kind === "entry" && row.key === chosen;
  const toggle = ({ row, open }: Line) => row.opens && setOpen(row.id, !open);
  const activate = (line: Line) => {
    if (line.row.kind === "entry") chosenEntry.value = line.row.key;
    else toggle(line);
  };
  const goTo = (index: number) => {
    if (index < 0) return;
    cursor.moveTo(index);
    view.reveal(index);
  };
  const cursor = useRowCursor(lines, view, {
    Enter: activate,
    " ": activate,
    ArrowRight: (line) => (line.open ? goTo(lines.indexOf(line) + 1) : toggle(line)),
    ArrowLeft: (line) =>
      line.open ? toggle(line) : goTo(lines.findIndex(({ row }) => row.id === line.parent)),
  });
  useEffect(() => {
    const index = lines.findIndex(isChosen);
    if (index < 0) return;
    view.reveal(index + 2);
    goTo(index);
  }, [revealed]);

  return (
    <section class="divergence-tree">
      <header>
        <h3>{words.tree}</h3>
        <FilterBox label={words.filter} text={filter} valid />
        <Select
          label={words.show}
          hideLabel
          value={shown.value}
          options={SHOWN.map((value) => ({ value, label: words.shown[value] }))}
          onChange={(value) => {
            shown.value = value;
          }}
        />
        <span class="muted" aria-live="polite">
          {typeof matches === "number" && words.found(matches)}
        </span>
      </header>
      {(error || matches === 0) && <Notice error={!!error}>{error ?? words.noMatch}</Notice>}
      <div
        ref={scroller}
        class="divergence-rows"
        role="tree"
        tabIndex={0}
        hidden={matches === 0}
        aria-label={words.tree}
        aria-activedescendant={cursor.activeId}
        onKeyDown={cursor.onKeyDown}
      >
        <div style={{ height: lines.length * ROW_HEIGHT, paddingTop: view.first * ROW_HEIGHT }}>
          {lines.slice(view.first, view.end).map((line, offset) => {
            const [{ row, depth, open }, index] = [line, view.first + offset];
            return (
              <div
                key={row.id}
                id={cursor.rowId(index)}
                class={index === cursor.index ? "divergence-row cursor" : "divergence-row"}
                role="treeitem"
                aria-level={depth + 1}
                aria-expanded={row.opens ? open : undefined}
                aria-selected={isChosen(line)}
                style={{ height: ROW_HEIGHT, paddingLeft: depth * INDENT }}
                onClick={(event) => {
                  cursor.moveTo(index);
                  const onTwisty = (event.target as Element).closest(".divergence-twisty");
                  if (onTwisty && row.opens) toggle(line);
                  else activate(line);
                }}
                onDblClick={() => row.kind === "entry" && toggle(line)}
              >
                <span class="divergence-twisty">
                  {row.opens && <Icon name={open ? "chevronDown" : "chevronRight"} />}
                </span>
                <Cells line={line} flat={typeof matches === "number"} />
              </div>
            );
          })}
        </div>
      </div>
    </section>
  );
}

function Cells({ line: { row, within }, flat }: { line: Line; flat: boolean }) {
  const words = t.divergence;
  const inside = STATUSES.filter((s) => row.below[s] && s !== "same" && s !== "noise");
  return (
    <>
      <span class="divergence-name" title={row.kind === "entry" ? row.key : undefined}>
        {row.kind === "pass" && <b>{words.passes[row.id]}</b>}
        {row.kind === "range" && words.range(...row.span)}
        {row.kind === "entry" && ownName(row.name, within)}{" "}
        {row.kind === "entry" && <span class="muted">{remarks(row, flat)}</span>}
      </span>
      {inside.map((status) => (
        <span
          key={status}
          class="divergence-status muted"
          title={words.inside(row.below[status] ?? 0, words.statuses[status])}
        >
          <Mark status={status} />
          {formatInteger(row.below[status] ?? 0)}
        </span>
      ))}
      <span class="divergence-state">
        {row.kind === "entry" && <StatusLabel status={row.status} first={row.first} />}
      </span>
      <span class="divergence-error">{row.kind === "entry" && formatError(row.error)}</span>
    </>
  );
}

/** A long path would be cut off at its end, which alone tells it from its neighbours. */
function ownName(path: string, within: string): string {
  if (!within) return path;
  if (path === within) return "";
  return path.startsWith(`${within}.`) ? path.slice(within.length + 1) : path;
}

function remarks(row: EntryRow, flat: boolean): string {
  const words = t.divergence;
  return [
    row.type && row.type_in_a ? words.retyped(row.type_in_a, row.type) : row.type,
    (flat || row.phase === "parameters_grad") && words.phases[row.phase],
    row.call > 0 && words.call(row.call),
  ]
    .filter(Boolean)
    .join(" · ");
}
