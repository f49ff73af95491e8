import { downloadBlob } from "../../lib/download";
import { t } from "../../strings";
import { Checkbox, IconButton } from "../../widgets";
import { columnsByKey } from "../data";
import { allRows, filters, picked, pickedRows, rows, setFilter } from "../selection";
import { ColumnChooser } from "./ColumnChooser";
import { describeFilter } from "./ColumnFilter";
import { tableCsv } from "./csv";
import { ExpressionBox } from "./expression/ExpressionBox";
import { chosenSort, sortedColumn, sortedLines, valueColumns } from "./layout";
import { groupSeeds } from "./lines";
import { Menu } from "./Menu";

function saveCsv(): void {
  downloadBlob(tableCsv(sortedLines.value, valueColumns.value, groupSeeds.value), "hparams.csv");
}

export function Toolbar() {
  const s = t.sweepTable;
  return (
    <div class="sweep-toolbar">
      <ExpressionBox />
      <span class="sweep-count muted" role="status">
        {s.shown(rows.value.length, allRows.value.length)}
      </span>
      <Chips />
      <Checkbox
        label={s.seeds.group}
        checked={groupSeeds.value}
        onChange={(checked) => {
          groupSeeds.value = checked;
        }}
      />
      <Menu icon="table" label={s.columns.title}>
        <ColumnChooser />
      </Menu>
      <IconButton icon="download" label={s.exportCsv} onClick={saveCsv} />
    </div>
  );
}

/** Everything that narrows or orders the table, each with a way to undo it. */
function Chips() {
  const s = t.sweepTable;
  const unpick = () => {
    picked.value = [];
  };
  const unsort = () => {
    chosenSort.value = undefined;
  };
  return (
    <div class="sweep-chips">
      {Object.entries(filters.value).map(([key, filter]) => {
        const name = columnsByKey.value.get(key)?.name;
        const remove = () => setFilter(key, undefined);
        return name === undefined ? null : (
          <Chip
            key={key}
            text={describeFilter(name, filter)}
            undo={s.filter.remove(name)}
            onUndo={remove}
          />
        );
      })}
      {sortedColumn.value && (
        <Chip text={s.sorted(sortedColumn.value.title)} undo={s.unsort} onUndo={unsort} />
      )}
      {pickedRows.value.length > 0 && (
        <Chip text={s.picked(pickedRows.value.length)} undo={s.unpick} onUndo={unpick} />
      )}
    </div>
  );
}

function Chip({ text, undo, onUndo }: { text: string; undo: string; onUndo(): void }) {
  return (
    <span class="badge sweep-chip">
      <span title={text}>{text}</span>
      <IconButton icon="close" label={undo} onClick={onUndo} />
    </span>
  );
}
