/** Boxes and wires as SVG. Styles are attributes, so that the same elements make the export. */
import { isGroup } from "../../api/graph";
import { t } from "../../strings";
import { labelText } from "../labels";
import { BUTTON, HEADING, shortened, TEXT_STYLES, type TextStyle, textWidth } from "./face";
import type { Point } from "./geometry";
import type { Look, Paint, Theme } from "./paint";
import type { Box, Sight, Wire } from "./scene";

const FADED = 0.4;
const ARROW = 5;

interface Props {
  sight: Sight;
  paint: Paint;
  /** The id of the box to show as selected. */
  cursor?: string;
}

export function Figure({ sight: { boxes, wires, detailed }, paint, cursor }: Props) {
  const { theme } = paint;
  const touches = ({ edge }: Wire) => edge.from === cursor || edge.to === cursor;
  const drawn = wires.filter((wire) => !wire.shy || touches(wire));
  const layer = (open: boolean) =>
    boxes
      .filter((box) => box.open === open)
      .map((box) => (
        <BoxShape
          key={box.item.id}
          {...{ box, paint, detailed }}
          selected={box.item.id === cursor}
        />
      ));
  return (
    <g font-family={theme.font}>
      <g>{layer(true)}</g>
      <g pointer-events="none">
        <Wires wires={drawn.filter((wire) => wire.sideways)} color={theme.border} width={1} />
        <Wires wires={drawn.filter((wire) => !wire.sideways)} color={theme.muted} width={1} />
        <Wires wires={drawn.filter(touches)} color={theme.focus} width={1.8} />
      </g>
      <g
        class="picture-shapes"
        pointer-events="none"
        font-size={10.5}
        fill={theme.muted}
        stroke={theme.surface}
        stroke-width={3.5}
        stroke-opacity={0.9}
        stroke-linejoin="round"
        paint-order="stroke"
      >
        {detailed &&
          drawn.map(
            ({ label, edge }) =>
              label && (
                <text key={edge.from + edge.to} x={label.x} y={label.y}>
                  {label.text}
                </text>
              ),
          )}
      </g>
      <g>{layer(false)}</g>
    </g>
  );
}

/** Any number of wires in three elements. */
function Wires({ wires, color, width }: { wires: Wire[]; color: string; width: number }) {
  const lines = (ordering: boolean) =>
    wires
      .filter(({ edge }) => (edge.tensors === 0) === ordering)
      .map(curve)
      .join("");
  return (
    <g fill="none" stroke={color} stroke-width={width}>
      <path d={lines(false)} />
      <path class="picture-ordering" d={lines(true)} stroke-dasharray="4 3" />
      <path d={wires.map(arrowhead).join("")} fill={color} stroke="none" />
    </g>
  );
}

const spell = (x: number, y: number) => `${Math.round(x * 10) / 10} ${Math.round(y * 10) / 10}`;

/** The wire's last point, and the direction in which it arrives there. */
function arrival({ points, sideways }: Wire): [Point, Point] {
  const [start = { x: 0, y: 0 }, end = start] = [points[0], points.at(-1)];
  return [
    end,
    sideways ? { x: Math.sign(end.x - start.x), y: 0 } : { x: 0, y: Math.sign(end.y - start.y) },
  ];
}

function curve(wire: Wire): string {
  const [end, way] = arrival(wire);
  const points = [
    ...wire.points.slice(0, -1),
    { x: end.x - way.x * ARROW, y: end.y - way.y * ARROW },
  ];
  return points
    .map(({ x, y }, index) => {
      const last = points[index - 1];
      if (!last) return `M${spell(x, y)}`;
      if (Math.abs(last.x - x) < 0.1) return `L${spell(x, y)}`;
      const [midX, midY] = [(last.x + x) / 2, (last.y + y) / 2];
      return wire.sideways
        ? `C${spell(midX, last.y)} ${spell(midX, y)} ${spell(x, y)}`
        : `C${spell(last.x, midY)} ${spell(x, midY)} ${spell(x, y)}`;
    })
    .join("");
}

function arrowhead(wire: Wire): string {
  const [{ x, y }, way] = arrival(wire);
  const corner = (side: number) =>
    spell(x - way.x * (ARROW + 1) + way.y * side, y - way.y * (ARROW + 1) + way.x * side);
  return `M${spell(x, y)}L${corner(3)}L${corner(-3)}z`;
}

interface BoxProps {
  box: Box;
  paint: Paint;
  detailed: boolean;
  selected: boolean;
}

function BoxShape({ box, paint, detailed, selected }: BoxProps) {
  const { item, open, width, height } = box;
  const { theme } = paint;
  const look = paint.look(item, open);
  const radius = isGroup(item) ? 3 : 9;
  const absent = !isGroup(item) && (item.kind === "missing" || item.note === "no_body");
  return (
    <g
      class="picture-box"
      data-id={item.id}
      data-open={isGroup(item) ? open : undefined}
      data-selected={selected || undefined}
      transform={`translate(${spell(box.x, box.y)})`}
      opacity={look.faded && !selected ? FADED : undefined}
    >
      <title>{shortened(`${labelText(item)} ${item.type}`.trim(), 400)}</title>
      <rect
        {...{ width, height }}
        rx={radius}
        fill={look.fill}
        fill-opacity={open ? 0.035 : undefined}
        stroke={look.stroke}
        stroke-width={look.marked ? 3 : 1}
        stroke-dasharray={absent || item.kind === "phase" ? "5 3" : undefined}
      />
      {selected && (
        <rect
          x={-3}
          y={-3}
          width={width + 6}
          height={height + 6}
          rx={radius + 3}
          fill="none"
          stroke={theme.focus}
          stroke-width={2}
        />
      )}
      {detailed && <Writings box={box} theme={theme} />}
      {detailed && isGroup(item) && <Toggle open={open} theme={theme} />}
      {detailed && <Tags tags={look.tags} right={width} theme={theme} />}
    </g>
  );
}

function Writings({ box, theme }: { box: Box; theme: Theme }) {
  const inks: Record<TextStyle, string> = {
    title: box.item.kind === "phase" ? theme.muted : theme.text,
    type: box.open ? theme.muted : theme.text,
    badge: theme.accentText,
    warning: theme.error,
    detail: box.open || box.item.kind === "phase" ? theme.muted : theme.text,
  };
  return (
    <>
      {box.face.writings.map(({ text, style, x, y }) => (
        <text
          key={spell(x, y)}
          class={`picture-${style}`}
          {...{ x, y }}
          font-size={TEXT_STYLES[style].size}
          font-weight={TEXT_STYLES[style].weight}
          fill={inks[style]}
        >
          {text}
        </text>
      ))}
    </>
  );
}

function Toggle({ open, theme }: { open: boolean; theme: Theme }) {
  return (
    <g class="picture-toggle">
      <title>{open ? t.picture.close : t.picture.open}</title>
      <rect width={BUTTON} height={HEADING} fill="none" pointer-events="all" />
      <path
        d={`M6 6h11v11H6zM8.5 11.5h6${open ? "" : "M11.5 8.5v6"}`}
        fill={theme.surface}
        stroke={theme.muted}
      />
    </g>
  );
}

/** They sit on the box's upper right corner, so a new colouring moves nothing. */
function Tags({ tags, right, theme }: { tags: Look["tags"]; right: number; theme: Theme }) {
  let x = right + 12;
  return (
    <>
      {tags.map(({ text, color }) => {
        const width = textWidth(text, "detail") + 8;
        x -= width + 2;
        return (
          <g key={color} class="picture-tag" transform={`translate(${spell(x, -8)})`}>
            <rect width={width} height={13} rx={6} fill={theme.surface} stroke={color} />
            <text x={4} y={10} font-size={TEXT_STYLES.detail.size} fill={theme.text}>
              {text}
            </text>
          </g>
        );
      })}
    </>
  );
}
