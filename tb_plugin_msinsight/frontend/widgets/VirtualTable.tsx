// biome-ignore-all lint/a11y/useSemanticElements: a <table> lays out by its contents, which scroll away.
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid holds the focus for its rows.
// biome-ignore-all lint/a11y/useKeyWithClickEvents: the grid handles the keys for its rows.
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { useRowCursor } from "../hooks/useRowCursor";
import { useVirtualColumns } from "../hooks/useVirtualColumns";
import { useVirtualRows } from "../hooks/useVirtualRows";
import type { Sort } from "../lib/sort";
import { Icon } from "./Icon";
import "./table.css";

const HEADER_HEIGHT = 32;

export interface Column<Row> {
  key: string;
  title: string;
  /** A CSS grid track, such as "80px" or "minmax(120px, 1fr)". */
  width: string;
  render(row: Row): ComponentChildren;
  /** Aligns to the right. */
  numeric?: boolean;
  /** Makes the column sortable, by `sortRows`. */
  sortValue?(row: Row): string | number | null;
  /** A control beside the title. */
  action?: ComponentChildren;
}

interface Props<Row> {
  label: string;
  columns: readonly Column<Row>[];
  /** Already in order: the table shows `sort` and reports clicks on headers, no more. */
  rows: readonly Row[];
  rowKey(row: Row, index: number): string | number;
  rowHeight?: number;
  sort?: Sort;
  onSort?(sort: Sort): void;
  /** A click on a row, Enter or the space bar. */
  onActivate?(row: Row): void;
  onHover?(row: Row | undefined): void;
  isSelected?(row: Row): boolean;
  isHighlighted?(row: Row): boolean;
  /** Keeps the first column in view and renders only the cells on screen. Needs widths in px. */
  wide?: boolean;
}

/** A table that renders only the rows on screen. It shrinks to fit a flex column. */
export function VirtualTable<Row>(props: Props<Row>) {
  const { columns, rows, rowHeight = 32, onActivate } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const view = useVirtualRows(scroller, rows.length, rowHeight, HEADER_HEIGHT);
  const cursor = useRowCursor(rows, view, { Enter: onActivate, " ": onActivate });
  const places = useVirtualColumns(scroller, columns, props.wide);
  const gridTemplateColumns = columns.map((column) => column.width).join(" ");

  return (
    <div
      ref={scroller}
      class={`table${onActivate ? " table-clickable" : ""}${props.wide ? " table-wide" : ""}`}
      role="grid"
      tabIndex={0}
      aria-label={props.label}
      aria-rowcount={rows.length + 1}
      aria-colcount={columns.length}
      aria-multiselectable={props.isSelected && true}
      aria-activedescendant={cursor.activeId}
      onKeyDown={cursor.onKeyDown}
    >
      <div
        class="table-row table-header"
        role="row"
        aria-rowindex={1}
        style={{ gridTemplateColumns, height: HEADER_HEIGHT }}
      >
        {places.map(({ column, place }) => (
          <Header key={column.key} {...{ column, place }} sort={props.sort} onSort={props.onSort} />
        ))}
      </div>
      <div
        class="table-body"
        role="rowgroup"
        style={{ height: rows.length * rowHeight, paddingTop: view.first * rowHeight }}
        onPointerLeave={() => props.onHover?.(undefined)}
      >
        {rows.slice(view.first, view.end).map((row, offset) => {
          const index = view.first + offset;
          return (
            <div
              key={props.rowKey(row, index)}
              id={cursor.rowId(index)}
              class={index === cursor.index ? "table-row cursor" : "table-row"}
              role="row"
              aria-rowindex={index + 2}
              aria-selected={props.isSelected?.(row)}
              data-highlighted={props.isHighlighted?.(row) || undefined}
              style={{ gridTemplateColumns, height: rowHeight }}
              onPointerEnter={() => props.onHover?.(row)}
              onClick={() => {
                cursor.moveTo(index);
                onActivate?.(row);
              }}
            >
              {places.map(({ column, place }) => (
                <div
                  key={column.key}
                  class={cellClass(column)}
                  role="gridcell"
                  aria-colindex={place}
                  style={{ gridColumn: String(place) }}
                >
                  {column.render(row)}
                </div>
              ))}
            </div>
          );
        })}
      </div>
    </div>
  );
}

function cellClass<Row>(column: Column<Row>): string {
  return column.numeric ? "table-cell numeric" : "table-cell";
}

function Header<Row>(
  props: { column: Column<Row>; place: number } & Pick<Props<Row>, "sort" | "onSort">,
) {
  const { column, place, sort, onSort } = props;
  const own = sort?.key === column.key ? sort : undefined;
  return (
    <div
      class={cellClass(column)}
      role="columnheader"
      aria-colindex={place}
      style={{ gridColumn: String(place) }}
      aria-sort={own && (own.descending ? "descending" : "ascending")}
    >
      {column.sortValue && onSort ? (
        <button
          type="button"
          onClick={() => onSort({ key: column.key, descending: own?.descending === false })}
        >
          <span title={column.title}>{column.title}</span>
          {own && <Icon name={own.descending ? "arrowDown" : "arrowUp"} />}
        </button>
      ) : (
        column.title
      )}
      {column.action}
    </div>
  );
}
