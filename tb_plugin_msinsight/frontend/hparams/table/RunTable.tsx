import { batch } from "@preact/signals";
import { t } from "../../strings";
import { Notice, VirtualTable } from "../../widgets";
import { hovered, pickedRows, togglePicked } from "../selection";
import { isPicked } from "./cells";
import { chosenSort, sort, sortedLines, tableColumns } from "./layout";
import type { Line } from "./lines";
import { Toolbar } from "./Toolbar";

const ROW_HEIGHT = 28;

/** Picks all of a line's runs, or none if all were picked. */
function pick(line: Line): void {
  const unpicked = line.filter((row) => !pickedRows.value.includes(row));
  batch(() => {
    for (const row of unpicked.length ? unpicked : line) togglePicked(row);
  });
}

export function RunTable() {
  return (
    <section class="sweep-table">
      <Toolbar />
      <VirtualTable
        wide
        label={t.sweepTable.label}
        columns={tableColumns.value}
        rows={sortedLines.value}
        // By place, so that a brush changes the cells' text instead of building new rows.
        rowKey={(_, index) => index}
        rowHeight={ROW_HEIGHT}
        sort={sort.value}
        onSort={(wanted) => {
          chosenSort.value = wanted;
        }}
        onActivate={pick}
        onHover={(line) => {
          hovered.value = line?.[0];
        }}
        isSelected={isPicked}
        isHighlighted={(line) => line.includes(hovered.value ?? -1)}
      />
      {sortedLines.value.length === 0 && <Notice>{t.sweepTable.noRows}</Notice>}
    </section>
  );
}
