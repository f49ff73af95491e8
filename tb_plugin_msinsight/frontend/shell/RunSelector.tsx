// biome-ignore-all lint/a11y/useFocusableInteractive: the list holds the focus for its rows.
// biome-ignore-all lint/a11y/useKeyWithClickEvents: the list handles the keys for its rows.
import { useRef } from "preact/hooks";
import type { RunInfo } from "../api/runs";
import { useVirtualRows } from "../hooks";
import { useRowCursor } from "../hooks/useRowCursor";
import { recolor } from "../state/colors";
import {
  DEFAULT_RUN_LIMIT,
  isLimited,
  matchingRuns,
  runFilter,
  runFilterText,
  runs,
  selectAll,
  selectedNames,
  selectNone,
  selectOnly,
  setSelected,
} from "../state/runs";
import { t } from "../strings";
import { FilterBox, Icon, Notice, RunLabel } from "../widgets";
import { NotRead } from "./NotRead";

const ROW_HEIGHT = 28;

export function RunSelector() {
  return (
    <aside class="run-selector" aria-label={t.shell.runSelector}>
      <div class="run-selector-head">
        <h2>{t.shell.runs}</h2>
        <span class="muted">
          {t.shell.selectedCount(selectedNames.value.size, runs.value.length)}
        </span>
        <button type="button" class="text-button" onClick={selectAll}>
          {t.shell.all}
        </button>
        <button type="button" class="text-button" onClick={selectNone}>
          {t.shell.none}
        </button>
      </div>
      <FilterBox label={t.shell.filterRuns} text={runFilterText} valid={runFilter.value.valid} />
      {isLimited.value && <p class="muted">{t.shell.limited(DEFAULT_RUN_LIMIT)}</p>}
      {matchingRuns.value.length > 0 ? <RunList /> : <Notice>{t.shell.noMatchingRuns}</Notice>}
    </aside>
  );
}

const toggle = ({ name }: RunInfo) => setSelected(name, !selectedNames.value.has(name));
const only = ({ name }: RunInfo) => selectOnly(name);
const nextColor = ({ name }: RunInfo) => recolor(name, selectedNames.value);

function actionAt(target: Element) {
  if (target.closest(".run-only")) return only;
  return target.closest(".run-recolor") ? nextColor : toggle;
}

function RunList() {
  const rows = matchingRuns.value;
  const scroller = useRef<HTMLDivElement>(null);
  const view = useVirtualRows(scroller, rows.length, ROW_HEIGHT);
  const cursor = useRowCursor(rows, view, { " ": toggle, Enter: only, c: nextColor });
  return (
    <div
      ref={scroller}
      class="run-list"
      role="listbox"
      tabIndex={0}
      aria-label={t.shell.runs}
      aria-description={t.shell.runKeys}
      aria-multiselectable="true"
      aria-activedescendant={cursor.activeId}
      onKeyDown={cursor.onKeyDown}
    >
      <div style={{ height: rows.length * ROW_HEIGHT, paddingTop: view.first * ROW_HEIGHT }}>
        {rows.slice(view.first, view.end).map((run, offset) => {
          const index = view.first + offset;
          return (
            <div
              key={run.name}
              id={cursor.rowId(index)}
              class={index === cursor.index ? "run-row cursor" : "run-row"}
              style={{ height: ROW_HEIGHT }}
              role="option"
              aria-selected={selectedNames.value.has(run.name)}
              aria-posinset={index + 1}
              aria-setsize={rows.length}
              onClick={(event) => {
                cursor.moveTo(index);
                actionAt(event.target as Element)(run);
              }}
            >
              <span class="run-tick">
                <Icon name="check" />
              </span>
              <RunLabel name={run.name} />
              {run.pending && <NotRead name={run.name} />}
              <span class="run-actions" aria-hidden="true">
                <span class="run-recolor" title={t.shell.recolorHint}>
                  <Icon name="drop" />
                </span>
                <span class="run-only" title={t.shell.onlyHint}>
                  {t.shell.only}
                </span>
              </span>
            </div>
          );
        })}
      </div>
    </div>
  );
}
