import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { Tooltip } from "../Tooltip";

interface Props {
  label: string;
  /** The place that `readout` describes, in pixels from the top left corner. */
  anchor: readonly [number, number] | null;
  readout: ComponentChildren;
  onPoint(x: number, y: number): void;
  /** Returns whether it used the key. */
  onKey(event: KeyboardEvent): boolean;
  onLeave(): void;
  onActivate?(): void;
  children: ComponentChildren;
}

/** A picture that pointer and keyboard can both question. It fills its positioned parent. */
export function Probe(props: Props) {
  const ref = useRef<HTMLDivElement>(null);
  const { anchor } = props;
  const corner = anchor && ref.current?.getBoundingClientRect();
  const onPointer = (event: PointerEvent) => {
    const box = ref.current?.getBoundingClientRect();
    if (box) props.onPoint(event.clientX - box.left, event.clientY - box.top);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Enter") props.onActivate?.();
    else if (props.onKey(event)) event.preventDefault();
  };
  return (
    <div
      ref={ref}
      class="probe"
      role="application"
      aria-label={props.label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: an application takes the keys itself.
      tabIndex={0}
      onPointerMove={onPointer}
      onPointerDown={onPointer}
      onPointerLeave={props.onLeave}
      onBlur={props.onLeave}
      onClick={props.onActivate}
      onKeyDown={onKeyDown}
    >
      {props.children}
      <div aria-live="polite">
        {anchor && corner && (
          <Tooltip x={corner.left + anchor[0]} y={corner.top + anchor[1]}>
            {props.readout}
          </Tooltip>
        )}
      </div>
    </div>
  );
}
